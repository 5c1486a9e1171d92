origin: scheduler
level: warning
summary: The known nodes have too few places for a workload's replicas.
reason: >-
  The rest stay Pending until nodes are added. The scheduler's filters place the replicas, or an autoscaler's minimum,
  on the empty nodes. Up to 50 DaemonSets go first, and up to 50 workloads that anti-affinity or a host port keeps apart
  from them, where they are least in the way. Pod affinity, volumes and a spread that is shared with other workloads
  are left to `podfit test`. At most 1,000 replicas are tried.
fix: Add nodes, run fewer replicas, or loosen what keeps them apart.
