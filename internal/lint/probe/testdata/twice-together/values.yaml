global:
  nodeSelector: {}
  tolerations: []
nodeSelector: {}
tolerations: []
