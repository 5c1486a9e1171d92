nodeSelector:
  pool: apps
