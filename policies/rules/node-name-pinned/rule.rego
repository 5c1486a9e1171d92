# METADATA
# title: node-name-pinned
# description: >-
#   A pod with nodeName is never seen by the scheduler. Cordons and NoSchedule taints are ignored, the pod fails if
#   the node is full, a PersistentVolumeClaim with WaitForFirstConsumer is never bound, and the pod cannot move when
#   the node is replaced. A live Pod, as kubectl prints it, has its nodeName from the scheduler and is not reported.
# custom:
#   level: warning
#   summary: nodeName bypasses the scheduler.
#   fix: Select the node with a nodeSelector, on kubernetes.io/hostname if it must be that one.
#   fields: [nodeName]
package rules["node-name-pinned"]

import data.lib.review

violation contains review.pod_finding(["nodeName"], message, "") if {
	review.pod.spec.nodeName != ""
	not _live

	message := sprintf("nodeName %v bypasses the scheduler", [review.pod.spec.nodeName])
}

_live if {
	review.subject.kind == "Pod"
	count(review.subject.status.conditions) > 0
}
