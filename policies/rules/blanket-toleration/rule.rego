# METADATA
# title: blanket-toleration
# description: >-
#   A toleration without a key matches every taint, including that of a cordoned node. A pod that a drain evicts may
#   be scheduled on the same node again, or on any dedicated or failing node. DaemonSets are meant to run everywhere,
#   and are not reported.
# custom:
#   level: warning
#   summary: A pod that is not a DaemonSet's tolerates every taint, so it returns to cordoned nodes.
#   fix: Name the key of each taint that the pod must tolerate.
#   fields: [tolerations]
#   onlyWith: [keylessToleration]
package rules["blanket-toleration"]

import data.lib.review

violation contains review.pod_finding(["tolerations", i], message, "") if {
	review.pod.kind != "DaemonSet"
	some i, toleration in review.pod.spec.tolerations
	toleration.operator == "Exists"
	object.get(toleration, "key", "") == ""

	taints := {"": "every taint", "NoSchedule": "every NoSchedule taint"}[object.get(toleration, "effect", "")]
	message := sprintf("operator Exists without a key tolerates %s, so the pod can be placed on a cordoned node", [taints])
}
