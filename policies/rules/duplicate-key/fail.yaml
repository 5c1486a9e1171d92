# The second nodeSelector replaces the first.
apiVersion: v1
kind: Pod
metadata:
  name: web
spec:
  nodeSelector: {pool: web}
  nodeSelector: {kubernetes.io/os: linux}
  containers:
    - {name: main, image: example.invalid/app:1.0}
