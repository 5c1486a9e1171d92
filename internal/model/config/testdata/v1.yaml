# Every key of version 1. Each later podfit must read this file to the same effect.
version: 1
rules:
  node-name-pinned: off
  pdb-blocks-drain: error
  require-spread: on
  blanket-toleration: {off: true}
  allowed-priority-classes:
    level: warning
    parameters:
      names: [batch, critical]
waivers:
  - rule: selector-too-wide
    object: StatefulSet/db-*
    namespace: storage
    reason: The selector is immutable, and changes with the next major version.
    until: 2030-06-30
  - rule: sibling-lacks-toleration
    object: "*"
    reason: Jobs run on the general pool.
