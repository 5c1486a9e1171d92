apiVersion: v2
name: dead-key
description: Affinity is declared and never read.
version: 0.1.0
