# The beta label is deprecated.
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
      nodeSelector: {beta.kubernetes.io/os: linux}
      containers:
        - {name: main, image: example.invalid/app:1.0}
