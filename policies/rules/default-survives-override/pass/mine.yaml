nodeSelector:
  pool: apps
  node-role.kubernetes.io/control-plane: null
