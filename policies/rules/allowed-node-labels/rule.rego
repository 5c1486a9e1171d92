# METADATA
# title: allowed-node-labels
# description: >-
#   A platform promises to keep some node labels and may change the rest. This rule allows only the listed labels in
#   the nodeSelector and in node affinity, required and preferred. Values are checked where the pod asks for them. A
#   Pod may have the nodeSelector of its RuntimeClass.
# custom:
#   level: error
#   optIn: true
#   summary: The nodeSelector or node affinity names a label outside the allowed list.
#   fix: Select nodes by an allowed label.
#   fields: [nodeSelector, affinity.nodeAffinity]
#   inventory: [node.k8s.io/v1/RuntimeClass]
#   inventoryOnlyExcuses: true
#   parameters:
#     type: object
#     required: [labels]
#     properties:
#       labels:
#         type: array
#         description: Labels as key or key=value, with * as wildcard.
#         items: {type: string, pattern: "^[^=]+(=[^=]*)?$"}
#   exampleParameters:
#     labels: [kubernetes.io/*, pool=general, pool=db]
package rules["allowed-node-labels"]

import data.lib.inventory
import data.lib.nodes
import data.lib.review
import data.lib.text

violation contains review.pod_finding(use.path, message, "") if {
	some use in nodes.label_uses(review.pod.spec)
	some label in _refused(use.requirement)
	not _from_runtime_class(use)

	message := sprintf("the node label %s is not in the allowed list: [%s]", [label, text.list(input.parameters.labels)])
}

_from_runtime_class(use) if {
	use.path[0] == "nodeSelector"
	[inventory.runtime_scheduling(review.pod).nodeSelector[use.path[1]]] == use.requirement.values
}

_refused(requirement) := {sprintf("%s=%v", [requirement.key, value]) |
	some value in requirement.values
	not _allowed(requirement.key, value)
} if {
	requirement.operator == "In"
} else := {requirement.key | not _key_allowed(requirement)}

_allowed(key, value) if {
	some entry in _entries
	text.like(entry.key, key)
	text.like(entry.value, value)
}

# NotIn and DoesNotExist ask for no value, so an allowed key is enough. Exists, Gt and Lt accept any value.
_key_allowed(requirement) if {
	requirement.operator in {"NotIn", "DoesNotExist"}
	some entry in _entries
	text.like(entry.key, requirement.key)
} else if {
	_allowed(requirement.key, "(any value)")
}

_entries contains {"key": parts[0], "value": parts[1]} if {
	some written in input.parameters.labels
	parts := array.concat(split(written, "="), ["*"])
}
