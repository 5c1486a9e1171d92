origin: decoding
level: error
summary: A scheduling field is at the wrong depth or misspelt, or its entries are directly in the pod spec.
reason: >-
  The API server drops a field that it does not know, or rejects the object under strict validation. Either way the
  constraint never reaches the scheduler.
fix: Move or rename the field. In a template, check the number given to indent or nindent.
