origin: probe
level: error
summary: The chart does not render once a scheduling value is set.
reason: >-
  The block is skipped while the value is empty, so the defaults never show the fault. It fires only if the value
  fails as a map or list and as a YAML string, if a PodDisruptionBudget fails once it is on, or if `tpl` is given no release.
fix: >-
  Render the chart with the finding's values. Look for `.Values` inside `with` or `range`, and for wrong indentation.
