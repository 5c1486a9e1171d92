apiVersion: v2
name: patch
description: The only way in is a patch of the whole workload.
version: 0.1.0
