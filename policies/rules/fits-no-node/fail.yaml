# The only node of the pool is tainted.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: db
spec:
  selector:
    matchLabels: {app: db}
  template:
    metadata:
      labels: {app: db}
    spec:
      nodeSelector: {pool: db}
      containers:
        - {name: main, image: example.invalid/app:1.0}
---
apiVersion: v1
kind: Node
metadata:
  name: db-1
  labels: {pool: db}
spec:
  taints:
    - {key: dedicated, value: db, effect: NoSchedule}
