# METADATA
# title: allowed-priority-classes
# description: >-
#   A pod of high priority preempts others, and a pod that names a PriorityClass which the cluster lacks is never
#   created. A pod without a priorityClassName is allowed, and so is the global default PriorityClass that the API
#   server then gives it.
# custom:
#   level: error
#   optIn: true
#   summary: The PriorityClass is outside the allowed list.
#   fix: Name an allowed PriorityClass, or none.
#   fields: [priorityClassName]
#   inventory: [scheduling.k8s.io/v1/PriorityClass]
#   inventoryOnlyExcuses: true
#   parameters:
#     type: object
#     required: [names]
#     properties:
#       names:
#         type: array
#         description: Names of PriorityClasses, with * as wildcard.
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

	message := sprintf("the PriorityClass %v is not in the allowed list: [%s]", [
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
