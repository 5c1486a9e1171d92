apiVersion: v2
name: store
description: A store.
version: 0.1.0
