apiVersion: v2
name: hook-left-out
description: The hook reads none of the keys.
version: 0.1.0
