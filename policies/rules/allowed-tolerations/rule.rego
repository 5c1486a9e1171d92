# METADATA
# title: allowed-tolerations
# description: >-
#   Any pod may tolerate any taint, so a taint alone reserves no pool. A toleration is allowed if it tolerates no
#   more than one entry of the list does. Those that Kubernetes adds to every pod are always allowed. A Pod may
#   also have what Kubernetes adds for its DaemonSet, its RuntimeClass, its extended resources, and for not being
#   BestEffort.
# custom:
#   level: error
#   optIn: true
#   summary: A toleration is outside the allowed list.
#   fix: Remove the toleration, or narrow it to an allowed taint.
#   fields: [tolerations]
#   inventory: [node.k8s.io/v1/RuntimeClass]
#   inventoryOnlyExcuses: true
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

import data.lib.inventory
import data.lib.review
import data.lib.taints
import data.lib.text
import data.lib.workload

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

_allowed(toleration) if toleration in inventory.runtime_scheduling(review.pod).tolerations

_allowed(toleration) if {
	review.subject.kind == "Pod"
	toleration.operator == "Exists"
	[toleration.key, toleration.effect] in _added
}

# By the DaemonSet controller.
_added contains [sprintf("node.kubernetes.io/%s", [condition]), effect] if {
	_of_daemon_set
	some condition, effect in {
		"not-ready": "NoExecute", "unreachable": "NoExecute", "disk-pressure": "NoSchedule",
		"memory-pressure": "NoSchedule", "pid-pressure": "NoSchedule", "unschedulable": "NoSchedule",
	}
}

_added contains ["node.kubernetes.io/network-unavailable", "NoSchedule"] if {
	_of_daemon_set
	review.pod.spec.hostNetwork == true
}

# By the admission plugin PodTolerationRestriction.
_added contains ["node.kubernetes.io/memory-pressure", "NoSchedule"] if count(_resources & {"cpu", "memory"}) > 0

# By the admission plugin ExtendedResourceToleration.
_added contains [name, "NoSchedule"] if {
	some name in _resources
	contains(name, "/")
	not contains(name, "kubernetes.io/")
}

# A request of zero fits any node, so it must not excuse a toleration.
_resources contains name if {
	spec := review.pod.spec
	some holder in array.flatten([spec, object.get(spec, "containers", []), object.get(spec, "initContainers", [])])
	some field in ["limits", "requests"]
	some name, quantity in holder.resources[field]
	regex.match(`^\+?[0.]*[1-9]`, sprintf("%v", [quantity]))
}

_of_daemon_set if review.made_by == "DaemonSet"

# A file has no sender to check. A false owner reference gains only the tolerations that any DaemonSet's pods get.
_of_daemon_set if {
	not input.review.userInfo.username
	workload.controller(review.subject) == "DaemonSet"
}

_value_allowed(pattern, toleration) if {
	pattern in {"", "*"}
} else if {
	object.get(toleration, "operator", "") in {"", "Equal"}
	text.like(pattern, object.get(toleration, "value", ""))
}
