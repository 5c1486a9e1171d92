apiVersion: v2
name: wrong-guard
description: The guard tests one key and the body prints another.
version: 0.1.0
