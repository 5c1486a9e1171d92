workload:
  merge: {}
