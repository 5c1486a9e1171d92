apiVersion: v2
name: umbrella
description: A sound chart with undeclared keys, and one subchart under two aliases.
version: 0.1.0
dependencies:
  - {name: store, version: 0.1.0, alias: cache}
  - {name: store, version: 0.1.0, alias: sessions, condition: sessions.enabled}
