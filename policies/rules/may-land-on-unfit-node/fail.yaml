# Only the server asks for Linux.
apiVersion: batch/v1
kind: CronJob
metadata:
  name: cleanup
spec:
  schedule: "@daily"
  jobTemplate:
    spec:
      template:
        metadata:
          labels: {app: cleanup}
        spec:
          restartPolicy: Never
          containers:
            - {name: main, image: example.invalid/app:1.0}
---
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
      nodeSelector: {kubernetes.io/os: linux}
      containers:
        - {name: main, image: example.invalid/app:1.0}
---
apiVersion: v1
kind: Node
metadata:
  name: linux-1
  labels: {kubernetes.io/hostname: linux-1, kubernetes.io/os: linux}
---
apiVersion: v1
kind: Node
metadata:
  name: windows-1
  labels: {kubernetes.io/hostname: windows-1, kubernetes.io/os: windows}
