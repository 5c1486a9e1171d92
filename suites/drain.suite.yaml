version: 1
name: drain
source: ../fixtures/web
nodes:
  general: {count: 3, zones: [a, b, c]}
cases:
  - name: a budget with room lets every node drain
    values:
      onePerNode: true
      budget: {maxUnavailable: 1}
    then:
      - {drain: each, expect: [{pods: "*", minReady: 2}]}

  - name: a budget with none blocks the drain
    values:
      budget: {minAvailable: 3}
    findings: [pdb-blocks-drain]
    then:
      - {drain: each, blocked: true, expect: [{pods: "*", minReady: 3}]}

  - name: brokers wait for their node to come back
    source: ../fixtures/broker
    then:
      - {drain: general}
