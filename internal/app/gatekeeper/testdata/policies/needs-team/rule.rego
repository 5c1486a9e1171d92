# METADATA
# title: needs-team
# custom:
#   level: error
#   summary: A Deployment lacks a label that names its team.
#   fix: Add the "team" label.
#   kinds: [Deployment]
#   parameters:
#     type: object
#     properties:
#       label: {type: string, default: never-filled-in}
#       notes: {type: object}
#   exampleParameters:
#     notes: {free: form}
package acme.team

import data.lib.labels

# Rego v0, a bare message, a lib of the user's, and a package in two files.
violation[msg] {
	not labels.has(input.review.object, wanted)
	msg := sprintf("has no label %s", [wanted])
}
