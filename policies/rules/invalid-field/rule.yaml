origin: decoding
level: error
summary: The API server would reject the type or value of a scheduling field.
reason: >-
  The object is never created. Besides scheduling fields, this covers what stops a workload from being read at all: a
  field of the wrong type, an apiVersion that is not served, and a selector that does not match the pod's labels.
fix: Give the field a value that Kubernetes accepts. Quote label values such as "true" and "1".
