origin: decoding
level: error
summary: A scheduling key is written twice in one mapping.
reason: >-
  Helm and kubectl keep the last value and silently drop the first, so part of what was written never reaches the pod.
  Overriding a key from a `<<` merge is not a duplicate.
fix: Write the key once, with the entries of both.
