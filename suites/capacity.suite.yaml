version: 1
name: capacity
# kind cannot honour a stated capacity, so it skips these cases.
source: ../fixtures/web
nodes:
  general: {count: 2, capacity: {cpu: 4}}
given: [../fixtures/given/priority-classes.yaml, ../fixtures/given/batch.yaml]
cases:
  - name: pods fill the room that the given ones leave
    values:
      resources: {requests: {cpu: 1}}
    expect:
      - {pods: Deployment/rel-web, maxPerNode: 1, pending: 1}

  - name: urgent pods make room
    values:
      resources: {requests: {cpu: 2}}
      priorityClassName: urgent
    expect:
      - {pods: Deployment/rel-web, minReady: 3}
