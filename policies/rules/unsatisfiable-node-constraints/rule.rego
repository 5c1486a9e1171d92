# METADATA
# title: unsatisfiable-node-constraints
# description: >-
#   A node must match the nodeSelector and one term of required node affinity. If every term contradicts
#   itself or the nodeSelector, the API server accepts the pod and it stays Pending on any cluster.
# custom:
#   level: error
#   summary: No node could satisfy nodeSelector and required node affinity together.
#   fix: Remove one of the conflicting requirements, or put alternatives in separate nodeSelectorTerms.
#   fields: [affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution]
package rules["unsatisfiable-node-constraints"]

import data.lib.nodes
import data.lib.review
import data.lib.selector

violation contains review.pod_finding(nodes.required_path, message, "") if {
	every wanted in _alternatives {
		count(selector.impossible_keys(wanted)) > 0
	}
	count(_alternatives) > 0

	conflicts := {selector.describe([requirement | some requirement in wanted; requirement.key == key]) |
		some wanted in _alternatives
		some key in selector.impossible_keys(wanted)
	}
	message := sprintf("no node can have %s", [concat(", nor ", conflicts)])
}

violation contains review.pod_finding(nodes.required_path, message, fix) if {
	count(_alternatives) == 0

	message := "required node affinity has no term with a requirement, and an empty term matches no node"
	fix := "Give the term a requirement, or leave out requiredDuringSchedulingIgnoredDuringExecution."
}

_alternatives := nodes.alternatives(review.pod.spec)
