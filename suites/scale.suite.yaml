version: 1
name: scale
source: ../fixtures/broker
nodes:
  general: {count: 3, zones: [a, b, c]}
cases:
  - name: brokers grow until every node has one
    values:
      statefulset: {replicas: 2}
    then:
      - scale: {pods: StatefulSet/rel-broker, replicas: 3}
        expect: [{pods: StatefulSet/rel-broker, onEvery: [general], minReady: 3}]
      - scale: {pods: StatefulSet/rel-broker, replicas: 4}
        blocked: true
        expect: [{pods: StatefulSet/rel-broker, pending: 1}]

  - name: a spread holds as the Deployment grows
    source: ../fixtures/web
    values: {replicas: 1, spreadOverZones: true}
    then:
      - scale: {pods: Deployment/rel-web, replicas: 6}
        expect: [{pods: "*", minReady: 6, maxPerNode: 2}]
