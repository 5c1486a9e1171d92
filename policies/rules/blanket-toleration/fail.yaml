# This tolerates a cordon too.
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
      tolerations:
        - {operator: Exists}
      containers:
        - {name: main, image: example.invalid/app:1.0}
