# The Job has the selector and the toleration.
apiVersion: batch/v1
kind: Job
metadata:
  name: migrate
spec:
  template:
    metadata:
      labels: {app: migrate}
    spec:
      restartPolicy: Never
      nodeSelector: {pool: db}
      tolerations:
        - {key: dedicated, operator: Equal, value: db, effect: NoSchedule}
      containers:
        - {name: main, image: example.invalid/app:1.0}
---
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
