# Sound but demanding: it needs labels, a device and a node for each replica.
apiVersion: apps/v1
kind: Deployment
metadata: {name: train}
spec:
  replicas: 4
  selector: {matchLabels: {app: train}}
  template:
    metadata: {labels: {app: train}}
    spec:
      nodeSelector: {accelerator: gpu, spot: "true"}
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - {topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: train}}}
      containers:
        - {name: main, image: app, resources: {limits: {example.com/gpu: 1}}}
---
# No drain can evict it.
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: train}
spec:
  maxUnavailable: 0
  selector: {matchLabels: {app: train}}
---
# Its priority class does not exist, and its spread constraint counts no pods.
apiVersion: batch/v1
kind: Job
metadata: {name: urgent}
spec:
  template:
    spec:
      restartPolicy: Never
      priorityClassName: absent
      topologySpreadConstraints:
        - {maxSkew: 1, topologyKey: kubernetes.io/hostname, whenUnsatisfiable: ScheduleAnyway}
      containers:
        - {name: main, image: app}
