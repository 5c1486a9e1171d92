# The DaemonSet holds the port on every node.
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
      containers:
        - name: main
          image: example.invalid/app:1.0
          ports:
            - {containerPort: 9100, hostPort: 9100}
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: exporter
spec:
  selector:
    matchLabels: {app: exporter}
  template:
    metadata:
      labels: {app: exporter}
    spec:
      containers:
        - name: main
          image: example.invalid/app:1.0
          ports:
            - {containerPort: 9100, hostPort: 9100}
