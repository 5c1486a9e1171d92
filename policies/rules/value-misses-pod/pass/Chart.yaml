apiVersion: v2
name: value-misses-pod
description: Both Deployments fall back to the global keys.
version: 0.1.0
