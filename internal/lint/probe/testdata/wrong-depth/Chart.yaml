apiVersion: v2
name: wrong-depth
description: Tolerations land in the container.
version: 0.1.0
