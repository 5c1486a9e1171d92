nodeSelector: null
tolerations: |
  - key: spot
    operator: Exists
