origin: probe
level: warning
summary: Helm merges the user's selector or affinity with a default that it was meant to replace.
reason: >-
  Helm merges maps. A selector for one pool is added to a default for another, and no node has both labels. An empty
  map removes nothing. Labels for the operating system, architecture, zone and region name no pool. The examples are
  checked with `-f mine.yaml`.
fix: Set the default's entry to null.
