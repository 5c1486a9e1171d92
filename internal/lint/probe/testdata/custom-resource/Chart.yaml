apiVersion: v2
name: custom-resource
description: An operator makes the pods, and tolerations are left out.
version: 0.1.0
