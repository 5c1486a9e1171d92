# METADATA
# title: pdb-selects-nothing
# description: >-
#   A budget that matches no pod protects none, and a drain may then evict every replica at once.
#   A budget covers only its own namespace, and one without a selector covers no pod.
# custom:
#   level: warning
#   summary: A budget matches no pod of the input.
#   fix: Use the labels and the namespace of the pods to protect. If an operator makes them, map its resource.
#   kinds: [PodDisruptionBudget]
#   inventory: [workloads]
#   narrow: related
package rules["pdb-selects-nothing"]

import data.lib.inventory
import data.lib.review
import data.lib.selector
import data.lib.workload

violation contains review.finding(["spec", "selector"], _message, "") if {
	review.subject.kind == "PodDisruptionBudget"
	startswith(review.subject.apiVersion, "policy/")
	not _selects_a_pod
}

_selects_a_pod if {
	some pod in inventory.pods(review.namespace)
	workload.maybe_selected(review.pod_selector, pod)
}

default _message := "the budget has no selector, so it matches no pod"

_message := sprintf("selector %s matches no pod of the input in namespace %s", [
	selector.describe(selector.requirements(review.pod_selector)),
	review.namespace,
])
