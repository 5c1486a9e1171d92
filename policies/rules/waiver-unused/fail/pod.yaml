apiVersion: v1
kind: Pod
metadata:
  name: web
spec:
  nodeName: worker-1
  containers:
    - {name: main, image: example.invalid/app:1.0}
