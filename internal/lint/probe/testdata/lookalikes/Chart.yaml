apiVersion: v2
name: lookalikes
description: Presets, switches and keys that are meant for other objects.
version: 0.1.0
