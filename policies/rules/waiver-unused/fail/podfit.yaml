# The Pod's name is mistyped.
version: 1
waivers:
  - rule: node-name-pinned
    object: Pod/wbe
    reason: It reads a disk that only this node has.
