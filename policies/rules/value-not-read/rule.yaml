origin: probe
level: error
summary: A scheduling value that the user gives reaches no pod.
reason: >-
  Helm accepts any key, so one at the wrong level, in the wrong case or under an old name is dropped without a word,
  and the pods run elsewhere or stay Pending. It does not fire for a component that is off, nor for a value that is
  also given to a key that works. The examples are checked with `-f mine.yaml`.
fix: Move the value to the key that the finding names.
