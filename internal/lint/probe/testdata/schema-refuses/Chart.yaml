apiVersion: v2
name: schema-refuses
description: The schema gives tolerations the wrong type.
version: 0.1.0
