apiVersion: v2
name: global-shadowed
description: The worker's default selector hides the global one.
version: 0.1.0
