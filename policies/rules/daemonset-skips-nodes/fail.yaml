# The agent lacks the toleration of the pool where search runs.
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: agent
spec:
  selector:
    matchLabels: {app: agent}
  template:
    metadata:
      labels: {app: agent}
    spec:
      containers:
        - {name: main, image: example.invalid/app:1.0}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: search
spec:
  selector:
    matchLabels: {app: search}
  template:
    metadata:
      labels: {app: search}
    spec:
      nodeSelector: {pool: search}
      tolerations:
        - {key: dedicated, value: search, effect: NoSchedule}
      containers:
        - {name: main, image: example.invalid/app:1.0}
---
apiVersion: v1
kind: Node
metadata:
  name: general-1
  labels: {kubernetes.io/hostname: general-1}
---
apiVersion: v1
kind: Node
metadata:
  name: search-1
  labels: {kubernetes.io/hostname: search-1, pool: search}
spec:
  taints:
    - {key: dedicated, value: search, effect: NoSchedule}
