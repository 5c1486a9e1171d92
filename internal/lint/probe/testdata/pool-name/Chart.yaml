apiVersion: v2
name: pool-name
description: The selector takes only the pool's name, and every taint is tolerated.
version: 0.1.0
