# Each later podfit must read this file to the same effect.
version: 1
workloads:
  - apiVersion: example.com/v1
    kind: Cache
    podSpec: spec.podTemplate.spec
    fields: {tolerations: spec.placement.tolerations}
    replicas: spec.size
    labels: {app: cache, cluster: "{name}"}
    labelsFrom: [spec.podTemplate.metadata.labels]
