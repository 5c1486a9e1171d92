version: 1
name: rollout
source: ../fixtures/web
nodes:
  general: {count: 3, zones: [a, b, c]}
cases:
  - name: a full pool updates when a pod may go first
    values: {onePerNode: true}
    then:
      - {rollout: "*", expect: [{pods: "*", minReady: 3, maxPerNode: 1}]}

  - name: a surge completes on a spare node
    nodes:
      general: {count: 4}
    values: &surge
      onePerNode: true
      rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
    findings: [rollout-needs-spare-node]
    then:
      - {rollout: Deployment/rel-web}

  - name: a surge is blocked without one
    values: *surge
    findings: [rollout-needs-spare-node]
    then:
      - {rollout: Deployment/rel-web, blocked: true, expect: [{pods: "*", minReady: 3, pending: 1}]}

  - name: brokers are replaced one by one
    source: ../fixtures/broker
    then:
      - {rollout: StatefulSet/rel-broker, expect: [{pods: StatefulSet/rel-broker, minReady: 3}]}
