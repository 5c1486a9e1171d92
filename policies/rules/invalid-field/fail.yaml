# Without quotes, the label's value is a boolean.
apiVersion: v1
kind: Pod
metadata:
  name: web
spec:
  nodeSelector: {ssd: true}
  containers:
    - {name: main, image: example.invalid/app:1.0}
