origin: probe
level: warning
summary: A declared scheduling key changes no pod, although its workload is enabled.
reason: >-
  Users set the key, Helm accepts it, and the pods are scheduled as if it were not set. Priority classes,
  anti-affinity presets, budgets and misspelt keys count too.
fix: Print the key in the pod spec that it is meant for, or remove it from the values.
