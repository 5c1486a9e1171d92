origin: scheduler
level: warning
summary: A taint keeps a DaemonSet off known nodes that its release uses, or that it selects.
reason: >-
  The DaemonSet looks healthy, and the pods on those nodes go without their agent. Nodes that its own selector leaves
  out are not reported, nor are those that no long-running workload of the release is sent to.
fix: Give the DaemonSet a toleration of that taint, or keep it off those nodes with node affinity.
