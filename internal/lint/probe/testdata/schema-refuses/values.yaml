nodeSelector: {}
tolerations: {}
