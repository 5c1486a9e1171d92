apiVersion: v2
name: text-values
description: The keys take YAML as a string.
version: 0.1.0
