# The pod tolerates the pool's taint.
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
      tolerations:
        - {key: dedicated, operator: Equal, value: db, effect: NoSchedule}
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
