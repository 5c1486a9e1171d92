{{- if .Release.IsUpgrade }}
apiVersion: batch/v1
kind: Job
metadata:
  name: migrate
  annotations:
    helm.sh/hook: pre-upgrade
spec:
  template:
    spec:
      restartPolicy: Never
      nodeSelector: {{ toJson .Values.nodeSelector }}
      containers:
        - name: main
          image: app
{{- end }}
