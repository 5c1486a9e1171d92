apiVersion: v2
name: test-and-daemon
description: A test pod and a DaemonSet read none of the keys.
version: 0.1.0
