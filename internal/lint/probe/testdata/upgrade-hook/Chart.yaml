apiVersion: v2
name: upgrade-hook
description: A hook that only an upgrade renders has no tolerations.
version: 0.1.0
