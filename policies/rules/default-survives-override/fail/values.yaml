nodeSelector:
  node-role.kubernetes.io/control-plane: ""
tolerations: []
affinity: {}
