# METADATA
# title: claim-shared-across-nodes
# description: >-
#   A ReadWriteOnce volume is attached to one node at a time, and the scheduler does not know that. A second pod that
#   lands elsewhere never starts. A ReadWriteOncePod claim admits no second pod at all. Each pod is compared with its
#   own replicas, and with the first long-running workload by name that mounts the claim. The claim must be in the
#   input. A ReadWriteOnce claim is not reported if its volume is local or a file share, or if only one node is known.
# custom:
#   level: warning
#   summary: Pods that run together mount one ReadWriteOnce claim, and nothing keeps them on one node.
#   fix: Keep the pods together with required pod affinity on kubernetes.io/hostname, or use a ReadWriteMany claim.
#   fields: [volumes.persistentVolumeClaim]
#   inventory:
#     - workloads
#     - v1/PersistentVolumeClaim
#     - v1/PersistentVolume
#     - storage.k8s.io/v1/StorageClass
#     - Node
#     - HorizontalPodAutoscaler
#     - keda.sh/v1alpha1/ScaledObject
#   narrow: storage
#   needs: [v1/PersistentVolumeClaim]
package rules["claim-shared-across-nodes"]

import data.lib.claims
import data.lib.inventory
import data.lib.nodes
import data.lib.review
import data.lib.terms
import data.lib.workload

violation contains review.pod_finding(mount.path, message, _fix(mode)) if {
	some mount in claims.mounted(review.pod)
	storage := inventory.claim(review.namespace, mount.name)
	mode := claims.single_mode(storage.spec)
	not _any_node_will_do(mode, storage)

	message := sprintf("%s the %s claim %s, %s", [_sharers(mode, mount.name), mode, mount.name, _outcomes[mode]])
}

_outcomes := {
	"ReadWriteOnce": "and nothing keeps them on one node",
	"ReadWriteOncePod": "which only one pod can use",
}

_fix(mode) := "Give each pod a claim of its own, or use a ReadWriteMany claim." if {
	mode == "ReadWriteOncePod"
} else := "Use a ReadWriteMany claim, or a hostPath volume for what belongs to each node." if {
	review.pod.kind == "DaemonSet"
} else := ""

_any_node_will_do("ReadWriteOnce", storage) if {
	claims.never_attached(storage)
} else if {
	count(inventory.nodes) == 1
} else if {
	count(terms.same_node(review.pod.spec)) > 0
}

_sharers(mode, name) := "its pods all mount" if {
	_scattered(mode)
} else := sprintf("it and %s both mount", [workload.ref(holder.object)]) if {
	_runs_with_others
	holder := _holder(name)
	not _precedes(holder)
	not _together(mode, holder)
}

_runs_with_others if {
	not workload.stopped(review.pod)
	not workload.runs_alone(review.pod)
}

_scattered(mode) if {
	_several
	not _pinned(mode)
}

_several if inventory.scale(review.pod).most > 1

_several if review.pod.kind == "DaemonSet"

_several if workload.parallelism(review.pod) > 1

_pinned("ReadWriteOnce") if nodes.only(review.pod.spec)

_holder(name) := min({[_order(pod), pod] |
	some pod in inventory.mounting(review.namespace, name)
	not workload.transient(pod)
	not workload.stopped(pod)
	not workload.controller(pod.object)
	some mount in claims.mounted(pod)
	mount.name == name
})[1]

_order(pod) := [workload.name(pod.object), pod.object.kind]

# Of two long-running workloads, the second is reported.
_precedes(holder) if {
	not workload.transient(review.pod)
	_order(review.pod) < _order(holder)
}

_together("ReadWriteOnce", holder) if {
	nodes.only(review.pod.spec) == nodes.only(holder.spec)
} else if {
	some term in terms.same_node(holder.spec)
	not workload.transient(review.pod)
	workload.maybe_selected(terms.label_selector(term, holder), review.pod)
}
