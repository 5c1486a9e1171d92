# No node says which rack it is in.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
spec:
  replicas: 3
  selector:
    matchLabels: {app: web}
  template:
    metadata:
      labels: {app: web}
    spec:
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: example.com/rack
          whenUnsatisfiable: DoNotSchedule
          labelSelector:
            matchLabels: {app: web}
      containers:
        - {name: main, image: example.invalid/app:1.0}
---
apiVersion: v1
kind: Node
metadata:
  name: general-1
  labels: {pool: general}
