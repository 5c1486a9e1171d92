version: 1
name: no-execute
source: ../fixtures/web
nodes:
  general: {count: 2}
  spot: {count: 2, labels: {pool: spot}, taints: ["spot=true:NoExecute"]}
cases:
  - name: the taint keeps pods off
    expect:
      - {pods: "*", neverOn: [spot]}

  - name: a toleration for its effect lets them stay
    values:
      nodeSelector: {pool: spot}
      tolerations: [{key: spot, operator: Exists, effect: NoExecute}]
    expect:
      - {pods: "*", onlyOn: [spot], minReady: 3}
