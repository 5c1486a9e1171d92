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
      {{- if .Values.nodeAffinity }}
      affinity:
        nodeAffinity: {{- toYaml .Values.nodeAffinity | nindent 10 }}
      {{- end }}
      {{- if and .Values.placement.enabled .Values.placement.tolerations }}
      tolerations: {{- toYaml .Values.placement.tolerations | nindent 8 }}
      {{- end }}
      {{- if eq .Values.nodeAffinityPreset.type "hard" }}
      nodeSelector:
        {{ .Values.nodeAffinityPreset.key }}: "true"
      {{- end }}
