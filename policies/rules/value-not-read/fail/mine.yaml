nodeselector:
  pool: apps
