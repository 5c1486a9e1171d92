# The scheduler places the pod on the same node.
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
      nodeSelector: {kubernetes.io/hostname: worker-1}
      containers:
        - {name: main, image: example.invalid/app:1.0}
