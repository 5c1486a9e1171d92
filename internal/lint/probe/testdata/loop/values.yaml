groups:
  - name: a
  - name: b
  - name: c
  - name: d
  - name: e
  - name: f
