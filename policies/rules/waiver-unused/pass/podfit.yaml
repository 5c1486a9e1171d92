# The waiver matches the Pod's finding.
version: 1
waivers:
  - rule: node-name-pinned
    object: Pod/web
    reason: It reads a disk that only this node has.
