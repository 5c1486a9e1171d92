version: 1
name: manager
source: ../fixtures/manager
nodes:
  general: {count: 2}
  system: {count: 2, zones: [a, b], labels: {pool: system}, taints: ["dedicated=system:NoSchedule"]}
cases:
  - name: with no values the manager keeps off the tainted pool
    expect:
      - {pods: Deployment/rel-manager, onlyOn: [general]}

  - name: nodeSelector and tolerations reach the Deployment
    values:
      manager:
        nodeSelector: {pool: system}
        tolerations: &system
          - {key: dedicated, operator: Equal, value: system, effect: NoSchedule}
    expect:
      - {pods: Deployment/rel-manager, onlyOn: [system]}

  - name: affinity reaches the Deployment
    values:
      manager:
        replicas: 2
        tolerations: *system
        affinity:
          nodeAffinity:
            requiredDuringSchedulingIgnoredDuringExecution:
              nodeSelectorTerms:
                - matchExpressions: [{key: pool, operator: In, values: [system]}]
          podAntiAffinity:
            requiredDuringSchedulingIgnoredDuringExecution:
              - topologyKey: topology.kubernetes.io/zone
                labelSelector:
                  matchLabels: {app.kubernetes.io/name: manager}
    expect:
      - {pods: Deployment/rel-manager, onlyOn: [system], maxPerNode: 1, minZones: 2}

  - name: a selector without the toleration leaves the manager Pending
    values:
      manager:
        nodeSelector: {pool: system}
    expect:
      - {pods: Deployment/rel-manager, pending: 1}
