apiVersion: v2
name: default-survives-override
description: The template prints every key that the values declare.
version: 0.1.0
