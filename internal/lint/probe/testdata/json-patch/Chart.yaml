apiVersion: v2
name: json-patch
description: The only way in is a JSON patch of the pod template.
version: 0.1.0
