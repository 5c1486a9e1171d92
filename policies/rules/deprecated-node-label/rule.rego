# METADATA
# title: deprecated-node-label
# description: >-
#   The beta labels are deprecated. The kubelet still sets beta.kubernetes.io/os and beta.kubernetes.io/arch on every
#   node, so those two work until Kubernetes removes them. A node has the other beta labels only if its cloud provider
#   sets them, and kubeadm replaced the master label and taint with control-plane in 1.24 and 1.25. A pod that names
#   only one of those may stay Pending, or miss the control-plane nodes. Node affinity that also names the new label
#   works on old and new clusters, and is not reported. Nor is a label that a known node has, or the master taint if
#   known nodes have it and none has the control-plane taint.
# custom:
#   level: warning
#   summary: A beta or removed node label is used, or only the old master taint is tolerated.
#   fix: Use the label or taint that replaced it.
#   fields: [nodeSelector, affinity, tolerations, topologySpreadConstraints]
#   onlyWith: [uncommonNodeLabel, nodeRoleToleration]
#   inventory: [Node]
#   inventoryOnlyExcuses: true
package rules["deprecated-node-label"]

import data.lib.inventory
import data.lib.review
import data.lib.taints

violation contains review.pod_finding(use.path, message, sprintf("Use %s.", [successor])) if {
	some use in review.node_keys
	successor := _successors[use.key]
	not _has_fallback(use, successor)
	not _on_a_node(use.key)

	message := sprintf("the node label %s is deprecated, %s", [use.key, _availability(use.key)])
}

violation contains review.pod_finding(["tolerations", i, "key"], _taint_message, _taint_fix) if {
	count(_master_tolerations) > 0
	not _tolerates_successor
	not _nodes_keep_master
	some i in _master_tolerations
}

_availability(key) := "although the kubelet still sets it" if {
	key in {"beta.kubernetes.io/arch", "beta.kubernetes.io/os"}
} else := "and nodes may not have it"

_taint_message := sprintf("tolerates %s but not %s, the taint that replaced it", [_master, _taint.key])

_taint_fix := sprintf("Tolerate %s as well.", [taints.describe(_taint)])

_successors := {
	"beta.kubernetes.io/arch": "kubernetes.io/arch",
	"beta.kubernetes.io/instance-type": "node.kubernetes.io/instance-type",
	"beta.kubernetes.io/os": "kubernetes.io/os",
	"failure-domain.beta.kubernetes.io/region": "topology.kubernetes.io/region",
	"failure-domain.beta.kubernetes.io/zone": "topology.kubernetes.io/zone",
	"node-role.kubernetes.io/master": "node-role.kubernetes.io/control-plane",
}

_master := "node-role.kubernetes.io/master"

_master_tolerations := [i | some i, toleration in review.pod.spec.tolerations; toleration.key == _master]

_taint := {"key": "node-role.kubernetes.io/control-plane", "effect": "NoSchedule"}

_tolerates_successor if taints.tolerated(_taint, review.pod.spec)

_tolerates_successor if {
	some toleration in review.pod.spec.tolerations
	toleration.key == _taint.key
}

_on_a_node(key) if {
	some node in inventory.nodes
	node.metadata.labels[key]
}

_nodes_keep_master if {
	_master in _node_taints
	not _taint.key in _node_taints
}

_node_taints contains taint.key if {
	some node in inventory.nodes
	some taint in node.spec.taints
}

# The old label does no harm where the new one is named beside it, unless a node must have both.
_has_fallback(use, successor) if {
	use.path[0] == "affinity"
	some other in review.node_keys
	other.key == successor
	array.slice(other.path, 0, 3) == array.slice(use.path, 0, 3)
	not _both_needed(use, other)
}

_both_needed(use, _) if {
	use.path[1] == "podAffinity"
	use.path[2] == "requiredDuringSchedulingIgnoredDuringExecution"
}

_both_needed(use, other) if {
	use.path[3] == "nodeSelectorTerms"
	use.path[4] == other.path[4]
	not object.get(review.pod.spec, array.slice(use.path, 0, 7), {}).operator in {"NotIn", "DoesNotExist"}
}
