global:
  nodeSelector: {}
  tolerations: []
web:
  nodeSelector: {}
  tolerations: []
worker:
  nodeSelector: {}
  tolerations: []
