# METADATA
# title: allowed-priority-classes
# description: >-
#   A pod of high priority preempts others, and a pod that names a class which the cluster lacks is never created.
#   A pod that names no class is allowed, and so is the global default class that the API server then gives it.
# custom:
#   level: error
#   optIn: true
#   summary: The priority class is outside the allowed list.
#   fix: Name an allowed priority class, or none.
#   fields: [priorityClassName]
#   inventory: [scheduling.k8s.io/v1/PriorityClass]
#   inventoryOnlyExcuses: true
#   parameters:
#     type: object
#     required: [names]
#     properties:
#       names:
#         type: array
#         description: Names of priority classes, with * as wildcard.
#         items: {type: string}
#   exampleParameters:
#     names: [batch, tenant-*]
package rules["allowed-priority-classes"]

import data.lib.inventory
import data.lib.review
import data.lib.text

violation contains review.pod_finding(["priorityClassName"], message, "") if {
	name := review.pod.spec.priorityClassName
	name != ""
	not _allowed(name)

	message := sprintf("the priority class %v is not in the allowed list: [%s]", [
		name,
		text.list(input.parameters.names),
	])
}

_allowed(name) if {
	some pattern in input.parameters.names
	text.like(pattern, name)
}

_allowed(name) if {
	review.subject.kind == "Pod"
	inventory.is_default_priority(name)
}
