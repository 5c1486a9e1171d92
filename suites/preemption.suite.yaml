version: 1
name: preemption
source: ../fixtures/web
nodes:
  general: {count: 2}
given: [../fixtures/given/priority-classes.yaml, ../fixtures/given/proxy.yaml]
cases:
  - name: urgent pods take the port from those that hold it
    values: {replicas: 2, hostPort: 8080, priorityClassName: urgent}
    expect:
      - {pods: Deployment/rel-web, minReady: 2, maxPerNode: 1}

  - name: pods that may not preempt wait
    values: {replicas: 2, hostPort: 8080}
    matrix: {priorityClassName: ["", patient]}
    expect:
      - {pods: Deployment/rel-web, pending: 2}
