apiVersion: v2
name: switched-off
description: Workloads behind switches, one of which cannot be turned on.
version: 0.1.0
