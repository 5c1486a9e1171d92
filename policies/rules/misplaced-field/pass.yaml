# The nodeSelector is in the pod spec.
apiVersion: v1
kind: Pod
metadata:
  name: web
spec:
  containers:
    - name: main
      image: example.invalid/app:1.0
  nodeSelector: {pool: web}
