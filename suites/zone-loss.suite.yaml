version: 1
name: zone-loss
source: ../fixtures/broker
nodes:
  general: {count: 3, zones: [a, b, c]}
cases:
  - name: two of three brokers outlive any zone
    then:
      - {loseZone: each, expect: [{pods: StatefulSet/rel-broker, minReady: 2}]}

  - name: pods with no constraint move to the zones that are left
    source: ../fixtures/web
    then:
      - {loseZone: a, expect: [{pods: "*", minReady: 3}]}

  - name: a hard spread still counts the lost zone, so the replacement waits
    source: ../fixtures/web
    values: {spreadOverZones: true}
    expect:
      - {pods: "*", minZones: 3}
    then:
      - {loseZone: each, expect: [{pods: "*", minReady: 2, pending: 1}]}
