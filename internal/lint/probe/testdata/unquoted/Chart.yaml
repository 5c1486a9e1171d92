apiVersion: v2
name: unquoted
description: Label values lose their quotes.
version: 0.1.0
