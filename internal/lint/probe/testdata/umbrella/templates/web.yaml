apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
spec:
  selector:
    matchLabels:
      app: web
  template:
    metadata:
      labels:
        app: web
    spec:
      containers:
        - name: main
          image: app
      {{- include "placement" (dict "own" .Values.web "global" .Values.global) | nindent 6 }}
