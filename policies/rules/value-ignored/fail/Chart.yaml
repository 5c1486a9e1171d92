apiVersion: v2
name: value-ignored
description: Affinity is declared and never read.
version: 0.1.0
