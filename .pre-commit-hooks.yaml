# A chart is checked whole, so the hooks take paths from `args` and not the changed files.
- id: podfit
  name: podfit check
  description: Checks pod scheduling, with a podfit that pre-commit builds.
  language: golang
  entry: podfit check
  args: [.]
  pass_filenames: false
  files: (?i)\.(ya?ml|json|tpl|rego)$

- id: podfit-system
  name: podfit check
  description: Checks pod scheduling, with the podfit on PATH.
  language: system
  entry: podfit check
  args: [.]
  pass_filenames: false
  files: (?i)\.(ya?ml|json|tpl|rego)$
