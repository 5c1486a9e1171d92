# The annotation is on the Job, and not on its pod.
apiVersion: batch/v1
kind: Job
metadata:
  name: report
  annotations:
    karpenter.sh/do-not-disrupt: "true"
spec:
  template:
    metadata:
      labels: {app: report}
    spec:
      restartPolicy: Never
      containers:
        - {name: main, image: example.invalid/app:1.0}
