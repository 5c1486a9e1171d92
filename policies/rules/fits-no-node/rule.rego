# METADATA
# title: fits-no-node
# description: >-
#   Every known node fails the pod's nodeSelector or required node affinity, has a taint that the pod does not
#   tolerate, or is too small for its requests even when empty, so the pod stays Pending.
#   Nodes are known from --nodes, from the Nodes in the input, or in Gatekeeper from the cluster. The
#   tolerations that Kubernetes adds are counted. Taints are not checked for a pod with a RuntimeClass, which may add
#   any toleration.
# custom:
#   level: error
#   summary: No known node passes the pod's selector, affinity, tolerations and requests.
#   fix: Select labels that a pool has, and tolerate that pool's taints.
#   inventory: [Node]
#   needs: [Node]
#   replacedByScheduler: true
package rules["fits-no-node"]

import data.lib.inventory
import data.lib.nodes
import data.lib.resources
import data.lib.review
import data.lib.selector
import data.lib.taints
import data.lib.text

violation contains review.pod_finding(_problem.path, _problem.message, object.get(_problem, "fix", "")) if {
	review.pod
	count(_nodes) > 0
	not _fits
}

_nodes := inventory.nodes

_spec := review.pod.spec

_node_selector := object.get(_spec, "nodeSelector", {})

_alternatives := nodes.alternatives(_spec)

_node_name := _spec.nodeName if _spec.nodeName != ""

_fits if {
	some node in _nodes
	_suits(node)
	count(_untolerated_taints(node)) == 0
	count(_lacks(node)) == 0
}

_requests := resources.requests(_spec)

_lacks(node) := {name | some name, wanted in _requests; wanted > _room(node, name)}

# A node that lists its resources has none of a device that it leaves out.
_room(node, name) := resources.milli(node.status.allocatable[name]) if {
	node.status.allocatable[name]
} else := 0 if {
	count(node.status.allocatable) > 0
	not name in {"cpu", "ephemeral-storage", "memory"}
}

_suits(node) if {
	object.subset(object.get(node.metadata, "labels", {}), _node_selector) # rules out most nodes, cheaply
	object.get(_spec, "nodeName", "") in {"", node.metadata.name}
	nodes.suits(node, _alternatives)
}

_untolerated_taints(node) := {taints.describe(taint) |
	some taint in node.spec.taints
	taint.effect in _effects
	not taints.tolerated(taint, _spec)
	not _tolerated_by_default(taint)
}

default _effects := {"NoExecute", "NoSchedule"}

# A RuntimeClass may add any toleration. Only the kubelet checks a pod with nodeName, and only for NoExecute.
_effects := set() if {
	_spec.runtimeClassName != ""
} else := {"NoExecute"} if {
	_node_name
}

_tolerated_by_default(taint) if {
	taint.effect == "NoExecute"
	taint.key in {"node.kubernetes.io/not-ready", "node.kubernetes.io/unreachable"}
}

_tolerated_by_default(taint) if {
	review.pod.kind == "DaemonSet"
	taint.effect == "NoSchedule"
	taint.key in {
		"node.kubernetes.io/disk-pressure", "node.kubernetes.io/memory-pressure",
		"node.kubernetes.io/pid-pressure", "node.kubernetes.io/unschedulable",
	}
}

_tolerated_by_default(taint) if {
	review.pod.kind == "DaemonSet"
	_spec.hostNetwork == true
	[taint.key, taint.effect] == ["node.kubernetes.io/network-unavailable", "NoSchedule"]
}

_suitable := [node | some node in _nodes; _suits(node)]

_tolerable := [node | some node in _suitable; count(_untolerated_taints(node)) == 0]

_shortage := sprintf("it requests %s, and no node that it may use has more than %s", [
	_request(name),
	resources.describe(name, max({_room(node, name) | some node in _tolerable})),
]) if {
	name := min(intersection({_lacks(node) | some node in _tolerable}))
} else := sprintf("no node that it may use has room for all of %s", [concat(" and ", {_request(name) |
	some node in _tolerable
	some name in _lacks(node)
})])

_request(name) := sprintf("%s of %s", [resources.describe(name, _requests[name]), name])

_problem := {"path": ["containers"], "message": _shortage, "fix": fix} if {
	count(_tolerable) > 0
	fix := "Request less, or let the pod use a pool that has enough. In a file of pools, list devices under capacity."
} else := {"path": ["tolerations"], "message": message} if {
	count(_suitable) > 0
	message := sprintf("every node that it may use (%s) has a taint that it does not tolerate: %s", [
		text.list({node.metadata.name | some node in _suitable}),
		text.list(union({_untolerated_taints(node) | some node in _suitable})),
	])
} else := {"path": ["nodeName"], "message": sprintf("no known node that it may use is called %v", [_node_name])} if {
	_node_name
} else := {"path": ["nodeSelector"], "message": _no_node_has([wanted])} if {
	wanted := selector.equalities(_spec.nodeSelector)
	count([node | some node in _nodes; nodes.suits(node, [wanted])]) == 0
} else := {"path": nodes.required_path, "message": _no_node_has(_alternatives)}

_no_node_has(options) := "required node affinity has only empty terms, which match no node" if {
	count(options) == 0
} else := sprintf("no known node has %s", [concat(", nor ", unmet)]) if {
	unmet := {selector.describe(_unmet(wanted)) | some wanted in options}
}

# The requirements that no node meets, or else all of them, since it is together that they fail.
_unmet(wanted) := alone if {
	alone := [requirement |
		some requirement in wanted
		count([node | some node in _nodes; nodes.suits(node, [[requirement]])]) == 0
	]
	count(alone) > 0
} else := wanted
