version: 1
name: given
source: ../fixtures/web
nodes:
  general: {count: 2}
  quiet: {count: 1, labels: {pool: quiet}}
given: [../fixtures/given/loner.yaml]
cases:
  - name: a pod that is already there keeps the release off its node
    expect:
      - {pods: Deployment/rel-web, neverOn: [quiet]}
