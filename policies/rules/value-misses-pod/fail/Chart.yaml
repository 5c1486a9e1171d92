apiVersion: v2
name: value-misses-pod
description: The worker does not fall back to the global keys.
version: 0.1.0
