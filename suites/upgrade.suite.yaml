version: 1
name: upgrade
source: ../fixtures/broker
nodes:
  general: {count: 2}
  brokers: {count: 2, labels: {pool: brokers}, taints: ["dedicated=brokers:NoSchedule"]}
cases:
  - name: new values move the brokers to their pool
    values:
      statefulset: {replicas: 2}
    expect:
      - {pods: "*", onlyOn: [general]}
    then:
      - upgrade:
          nodeSelector: {pool: brokers}
          tolerations: [{key: dedicated, operator: Equal, value: brokers, effect: NoSchedule}]
        expect:
          - {pods: StatefulSet/rel-broker, onlyOn: [brokers], minReady: 2}

  - name: a new source moves the manager to its pool
    source: ../fixtures/manager-overlay/base
    nodes:
      general: {count: 2}
      system: {count: 2, labels: {pool: system}, taints: ["dedicated=system:NoSchedule"]}
    then:
      - upgrade: {source: ../fixtures/manager-overlay/system}
        expect:
          - {pods: Deployment/manager, onlyOn: [system], minReady: 2}
