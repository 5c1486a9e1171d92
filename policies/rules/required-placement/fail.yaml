# The pod is let onto the pool, but not kept there.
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
      tolerations:
        - {key: dedicated, operator: Equal, value: db, effect: NoSchedule}
      containers:
        - {name: main, image: example.invalid/app:1.0}
