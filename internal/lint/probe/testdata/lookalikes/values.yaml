configureDefaultAffinity: true
podAntiAffinity: soft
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
