global:
  nodeSelector: {}
  tolerations: []
web:
  replicas: 1
sessions:
  enabled: false
