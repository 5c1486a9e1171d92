{{- $spec := dict "containers" (list (dict "name" "main" "image" "app")) }}
{{- range .Values.podTemplate.patch }}
{{- if or (ne .op "add") (ne (dir .path) "/spec") }}
{{- fail (printf "cannot %s %s" .op .path) }}
{{- end }}
{{- $_ := set $spec (base .path) .value }}
{{- end }}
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
      {{- toYaml $spec | nindent 6 }}
