{{- if .Values.backup.enabled }}
apiVersion: batch/v1
kind: Job
metadata:
  name: backup-{{ required "name a bucket" .Values.backup.bucket }}
  annotations:
    helm.sh/hook: post-install
spec:
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: main
          image: app
      {{- with .Values.nodeSelector }}
      nodeSelector: {{- toYaml . | nindent 8 }}
      {{- end }}
{{- end }}
