global:
  nodeSelector: {}
  tolerations: []
web:
  nodeSelector: {}
  tolerations: []
worker:
  nodeSelector:
    kubernetes.io/os: linux
  tolerations: []
