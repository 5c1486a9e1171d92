apiVersion: v2
name: global-skips
description: The worker does not fall back to the global keys.
version: 0.1.0
