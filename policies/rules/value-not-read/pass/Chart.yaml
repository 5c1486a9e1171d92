apiVersion: v2
name: value-not-read
description: The template prints every key that the values declare.
version: 0.1.0
