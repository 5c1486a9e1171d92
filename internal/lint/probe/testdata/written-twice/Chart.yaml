apiVersion: v2
name: written-twice
description: The value is printed beside a fixed selector.
version: 0.1.0
