version: 1
name: operator
# Needs --allow-exec, and the program that `make fixture-operator` builds.
operator:
  crds: ../fixtures/operator/crd.yaml
  command: [../bin/fixture-operator]
nodes:
  general: {count: 2}
  db: {count: 2, labels: {pool: db}, taints: ["dedicated=db:NoSchedule"]}
cases:
  - name: nodeSelector, tolerations and affinity reach the pods
    source: ../fixtures/operator/stores/dedicated.yaml
    expect:
      - {pods: Store/orders, onlyOn: [db], maxPerNode: 1, minReady: 2}

  - name: with no podTemplate the pods keep off the tainted pool
    source: ../fixtures/operator/stores/plain.yaml
    expect:
      - {pods: Store/orders, onlyOn: [general], minReady: 2}

  - name: editing the resource moves the pods
    source: ../fixtures/operator/stores/plain.yaml
    then:
      - upgrade: {source: ../fixtures/operator/stores/dedicated.yaml}
        expect:
          - {pods: Store/orders, onlyOn: [db], maxPerNode: 1, minReady: 2}
