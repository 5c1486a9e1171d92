origin: probe
level: error
summary: No value of the chart sends a pod to a node pool, or none gives it tolerations.
reason: >-
  On a cluster whose nodes are all tainted the pod stays Pending, and a Pending hook fails the install. It is a
  warning for DaemonSets. It is info for test pods, and when the pod can be sent to a pool and only another field
  lacks a key.
fix: Print nodeSelector and tolerations from values in the pod's spec, as the chart's other pods do.
