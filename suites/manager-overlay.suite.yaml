version: 1
name: manager-overlay
nodes:
  general: {count: 2}
  system: {count: 2, zones: [a, b], labels: {pool: system}, taints: ["dedicated=system:NoSchedule"]}
cases:
  - name: the base keeps off the tainted pool
    source: ../fixtures/manager-overlay/base
    expect:
      - {pods: Deployment/manager, neverOn: [system]}

  - name: the overlay moves the manager to the system pool
    source: ../fixtures/manager-overlay/system
    expect:
      - {pods: Deployment/manager, onlyOn: [system], maxPerNode: 1, minZones: 2}
