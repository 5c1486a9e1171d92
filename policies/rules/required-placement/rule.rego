# METADATA
# title: required-placement
# description: >-
#   A toleration allows a pod on a dedicated pool and a selector keeps it there, so it needs both. A pod is pinned if
#   its nodeSelector, or every term of its required node affinity, requires each of the pool's labels. The DaemonSet
#   controller replaces that affinity with a node's name, so the DaemonSet is checked in place of its pods.
# custom:
#   level: error
#   optIn: true
#   summary: Chosen workloads must be pinned to a pool and tolerate its taints.
#   fix: Give the pod the pool's nodeSelector and tolerations.
#   parameters:
#     type: object
#     required: [placements]
#     properties:
#       placements:
#         type: array
#         description: Which workloads belong on which pool.
#         minItems: 1
#         items:
#           type: object
#           required: [workloads]
#           properties:
#             workloads:
#               type: array
#               description: Patterns of Kind/name, with * as wildcard.
#               minItems: 1
#               items: {type: string}
#             namespaces:
#               type: array
#               description: Patterns of namespaces. The default is all.
#               items: {type: string}
#             labels:
#               type: object
#               description: The pool's node labels.
#               additionalProperties: {type: string}
#             taints:
#               type: array
#               description: The pool's taints, as key=value:Effect.
#               items: {type: string, pattern: "^[^=:]+(=[^=:]*)?:(NoSchedule|PreferNoSchedule|NoExecute)$"}
#   exampleParameters:
#     placements:
#       - workloads: [StatefulSet/*]
#         labels: {pool: db}
#         taints: ["dedicated=db:NoSchedule"]
package rules["required-placement"]

import data.lib.nodes
import data.lib.review
import data.lib.selector
import data.lib.taints
import data.lib.text
import data.lib.workload

violation contains review.pod_finding(["nodeSelector"], message, fix) if {
	not _placed_by_daemon_set
	some placement in _placements
	some label in selector.equalities(placement.labels)
	some wanted in nodes.alternatives(review.pod.spec)
	not selector.implies(wanted, [label])

	message := sprintf("must run on nodes with %s, but may be placed on others", [selector.describe([label])])
	fix := sprintf("Add %s: %q to nodeSelector.", [label.key, label.values[0]])
}

violation contains review.pod_finding(["tolerations"], message, fix) if {
	some placement in _placements
	some taint in placement.taints
	review.pod
	not taints.tolerated(taints.parse(taint), review.pod.spec)

	message := sprintf("does not tolerate %s, a taint of the pool that it must run on", [taint])
	fix := sprintf("Add a toleration of %s.", [taint])
}

_placed_by_daemon_set if {
	review.made_by == "DaemonSet"
	[term] := object.get(review.pod.spec, nodes.required_path, [])
	term.matchFields[0].key == "metadata.name"
}

_placements contains placement if {
	some placement in input.parameters.placements
	some pattern in placement.workloads
	text.like(pattern, workload.ref(review.subject))
	some namespace in object.get(placement, "namespaces", ["*"])
	text.like(namespace, review.namespace)
}
