# METADATA
# title: allowed-tolerations
# description: >-
#   Any pod may tolerate any taint, so a taint alone reserves no pool. A toleration is allowed if it tolerates no
#   more than one entry of the list does. Those that Kubernetes adds to every pod are always allowed.
# custom:
#   level: error
#   optIn: true
#   summary: A toleration is outside the allowed list.
#   fix: Remove the toleration, or narrow it to an allowed taint.
#   fields: [tolerations]
#   parameters:
#     type: object
#     required: [taints]
#     properties:
#       taints:
#         type: array
#         description: Taints as key=value:Effect, with * as wildcard. Without a value or an effect, any will do.
#         items: {type: string, pattern: "^[^=:]+(=[^=:]*)?(:(NoSchedule|PreferNoSchedule|NoExecute))?$"}
#   exampleParameters:
#     taints: ["dedicated=db:NoSchedule", "example.com/*"]
package rules["allowed-tolerations"]

import data.lib.review
import data.lib.taints
import data.lib.text

violation contains review.pod_finding(["tolerations", i], message, "") if {
	some i, toleration in review.pod.spec.tolerations
	not _allowed(toleration)

	message := sprintf("the toleration of %s is not in the allowed list: [%s]", [
		taints.describe(toleration),
		text.list(input.parameters.taints),
	])
}

_allowed(toleration) if {
	toleration.key in {"node.kubernetes.io/not-ready", "node.kubernetes.io/unreachable"}
	toleration.effect == "NoExecute"
	toleration.tolerationSeconds >= 0
}

_allowed(toleration) if {
	some written in input.parameters.taints
	entry := taints.parse(written)
	text.like(entry.key, object.get(toleration, "key", ""))
	entry.effect in {"", object.get(toleration, "effect", "")}
	_value_allowed(entry.value, toleration)
}

_value_allowed(pattern, toleration) if {
	pattern in {"", "*"}
} else if {
	object.get(toleration, "operator", "") in {"", "Equal"}
	text.like(pattern, object.get(toleration, "value", ""))
}
