apiVersion: v2
name: pod-not-steerable
description: The hook reads none of the keys.
version: 0.1.0
