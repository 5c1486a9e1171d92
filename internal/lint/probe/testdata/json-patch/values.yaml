podTemplate:
  patch:
    - {op: add, path: /spec/hostname, value: web}
