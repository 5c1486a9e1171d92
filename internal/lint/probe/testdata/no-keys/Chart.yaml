apiVersion: v2
name: no-keys
description: No value steers its pod.
version: 0.1.0
