package acme.team

import rego.v1

wanted := object.get(input.parameters, "label", "team")
