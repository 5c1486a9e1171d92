version: 1
name: broker
source: ../fixtures/broker
nodes:
  general: {count: 1}
  brokers: {count: 3, zones: [a, b, c], labels: {pool: brokers}, taints: ["dedicated=brokers:NoSchedule"]}
cases:
  - name: top-level values reach every pod
    values:
      nodeSelector: {pool: brokers}
      tolerations:
        - {key: dedicated, operator: Equal, value: brokers, effect: NoSchedule}
    matrix: {tls.enabled: [true, false]}
    expect:
      - {pods: "*", onlyOn: [brokers]}
      - {pods: StatefulSet/rel-broker, onEvery: [brokers], maxPerNode: 1, minZones: 3, minReady: 3}
      # The brokers' anti-affinity does not select the Jobs, so a Job fits beside a broker.
      - {pods: Job/rel-configure, alongside: StatefulSet/rel-broker}

  - name: the statefulset's values replace the top-level ones
    nodes:
      general: {count: 1}
      jobs: {count: 1, labels: {example.com/role: jobs}, taints: ["dedicated=jobs:NoSchedule"]}
      brokers: {count: 2, labels: {pool: brokers}, taints: ["dedicated=brokers:NoSchedule"]}
    values:
      tls: {enabled: true}
      nodeSelector: {example.com/role: jobs}
      tolerations:
        - {key: dedicated, operator: Equal, value: jobs, effect: NoSchedule}
      statefulset:
        replicas: 2
        nodeSelector: {pool: brokers}
        tolerations:
          - {key: dedicated, operator: Equal, value: brokers, effect: NoSchedule}
    expect:
      - {pods: StatefulSet/rel-broker, onlyOn: [brokers], maxPerNode: 1}
      - {pods: Job/*, onlyOn: [jobs], apartFrom: StatefulSet/rel-broker}
      - {pods: Pod/rel-test, onlyOn: [jobs]}

  - name: each broker gets its volume
    values:
      persistence: {enabled: true}
      nodeSelector: {pool: brokers}
      tolerations:
        - {key: dedicated, operator: Equal, value: brokers, effect: NoSchedule}
    expect:
      - {pods: StatefulSet/rel-broker, onlyOn: [brokers], minZones: 3}
