# The volume may be made outside the zone.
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
      nodeSelector: {topology.kubernetes.io/zone: east}
      volumes:
        - name: data
          persistentVolumeClaim: {claimName: data}
      containers:
        - {name: main, image: example.invalid/app:1.0}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: data
spec:
  accessModes: [ReadWriteOnce]
  storageClassName: zonal
  resources:
    requests: {storage: 1Gi}
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata:
  name: zonal
provisioner: ebs.csi.aws.com
volumeBindingMode: Immediate
