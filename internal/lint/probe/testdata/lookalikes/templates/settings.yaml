apiVersion: v1
kind: ConfigMap
metadata:
  name: settings
data:
  spawned: {{ toJson .Values.spawned | quote }}
