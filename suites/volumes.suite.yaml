version: 1
name: volumes
nodes:
  east: {count: 2, zones: [a], labels: {pool: east}}
  west: {count: 2, zones: [b], labels: {pool: west}}
cases:
  - name: a pod follows its volume, and cannot outlive its zone
    source: ../fixtures/archive.yaml
    given: [../fixtures/given/volume-in-zone-b.yaml]
    expect:
      - {pods: Deployment/archive, onlyOn: [west]}
    then:
      - {drain: each, expect: [{pods: Deployment/archive, onlyOn: [west]}]}
      - {loseZone: b, expect: [{pods: Deployment/archive, pending: 1}]}

  - name: a volume stays in the zone where it was made
    source: ../fixtures/broker
    values:
      persistence: {enabled: true}
      statefulset: {replicas: 1, nodeSelector: {pool: east}}
    then:
      - upgrade: {statefulset: {nodeSelector: {pool: west}}}
        blocked: true
        expect: [{pods: StatefulSet/rel-broker, pending: 1}]
