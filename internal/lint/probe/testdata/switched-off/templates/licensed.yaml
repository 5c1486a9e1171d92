{{- if .Values.licensed.enabled }}
{{- fail "this needs a licence" }}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: licensed
spec:
  selector:
    matchLabels:
      app: licensed
  template:
    metadata:
      labels:
        app: licensed
    spec:
      containers:
        - name: main
          image: app
      {{- with .Values.licensed.tolerations }}
      tolerations: {{- toYaml . | nindent 8 }}
      {{- end }}
{{- end }}
