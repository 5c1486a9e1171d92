web:
  nodeSelector: {}
  tolerations: []
worker:
  nodeSelector: {}
  tolerations: []
