{{- define "distributed" -}}
{{- if eq .Values.mode "distributed" }}true{{ end -}}
{{- end }}
