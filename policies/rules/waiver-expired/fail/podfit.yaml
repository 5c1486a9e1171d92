# The date has passed.
version: 1
waivers:
  - rule: node-name-pinned
    object: Pod/web
    reason: It reads a disk that only this node has.
    until: 2020-01-31
