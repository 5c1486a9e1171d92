origin: scheduler
level: warning
summary: Once the release runs, no known node is left for a Job.
reason: >-
  The Job stays Pending, and if it is a hook the install or upgrade times out. The usual cause is a Job that was given
  the anti-affinity of a workload which has a pod on every node. The pods are placed as for replicas-do-not-fit, and in
  a release of up to 50 long-running workloads all of their requests count.
fix: Give the Job no anti-affinity and labels of its own, or add a node.
