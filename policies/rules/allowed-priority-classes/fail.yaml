# This class is for the cluster's own pods.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
spec:
  selector:
    matchLabels: {app: web}
  template:
    metadata:
      labels: {app: web}
    spec:
      priorityClassName: system-node-critical
      containers:
        - {name: main, image: example.invalid/app:1.0}
