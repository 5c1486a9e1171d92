configureDefaultAffinity: true
nodeAffinityPreset:
  type: ""
  key: ""
sessionAffinity: None
nodeAffinity: {}
placement:
  enabled: false
  tolerations: []
spawned:
  tolerations: []
