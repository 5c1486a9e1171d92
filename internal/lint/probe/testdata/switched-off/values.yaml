nodeSelector: {}
tolerations: []
mode: single
backup:
  enabled: false
  bucket: ""
licensed:
  enabled: false
  tolerations: []
