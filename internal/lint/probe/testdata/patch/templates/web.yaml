{{ mergeOverwrite (include "web" . | fromYaml) .Values.workload.merge | toYaml }}
