# One nodeSelector has both labels.
apiVersion: v1
kind: Pod
metadata:
  name: web
spec:
  nodeSelector: {pool: web, kubernetes.io/os: linux}
  containers:
    - {name: main, image: example.invalid/app:1.0}
