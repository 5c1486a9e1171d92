capabilities:
  from:
    engine: opa
    version: v1.17.1 # the OPA inside Gatekeeper v3.23.1

project:
  roots:
    - policies

# Only what Gatekeeper's form forces is relaxed.
rules:
  idiomatic:
    no-defined-entrypoint:
      level: ignore # Gatekeeper always queries `violation`, and reads no annotation
  imports:
    unresolved-reference:
      level: error
      except-paths: # Gatekeeper supplies the inventory at run time
        - data.inventory
        - data.inventory.**
  # A rule's only inputs are the globals input.review and data.inventory, so each test file has one helper
  # that sets them with `with`.
  performance:
    with-outside-test-context:
      level: error
      ignore:
        files: ["*_test.rego"]
  style:
    external-reference:
      level: error
      ignore:
        files: ["*_test.rego"]
