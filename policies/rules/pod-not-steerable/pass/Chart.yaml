apiVersion: v2
name: pod-not-steerable
description: The hook reads the same keys as the Deployment.
version: 0.1.0
