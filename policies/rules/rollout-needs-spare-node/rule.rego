# METADATA
# title: rollout-needs-spare-node
# description: >-
#   If no pod may be unavailable, a new pod must start before an old one stops. If the two cannot share a node, the
#   rollout waits for a spare node, and never ends on a cluster that has none. The default maxUnavailable, 25%, rounds
#   down to zero for up to three replicas. Under an autoscaler its minimum replicas are used. A device is an extended
#   resource, such as nvidia.com/gpu. It is quiet where a known, autoscaled pool would add the node.
# custom:
#   level: warning
#   summary: A rolling update may stop no pod first, and anti-affinity, a hostPort or a device needs a spare node.
#   fix: Set maxUnavailable to 1, or let revisions share a node with pod-template-hash in the term's matchLabelKeys.
#   kinds: [Deployment, DaemonSet]
#   onlyWith: [surgeFirst]
#   inventory: [HorizontalPodAutoscaler, keda.sh/v1alpha1/ScaledObject, argoproj.io/v1alpha1/Rollout]
#   narrow: related
package rules["rollout-needs-spare-node"]

import data.lib.amount
import data.lib.inventory
import data.lib.ports
import data.lib.resources
import data.lib.review
import data.lib.rollout
import data.lib.terms
import data.lib.workload

violation contains review.finding(rollout.unavailable_path, message, _fix) if {
	_may_be_none(object.get(review.subject, rollout.unavailable_path, "25%"))
	rollout.rolls(review.pod)
	count(_conflicts) > 0

	message := sprintf("%s, and %s", [rollout.surges_first(review.subject, inventory.scale(review.pod)), min(_conflicts)])
}

violation contains review.finding(["spec", "updateStrategy", "rollingUpdate", "maxSurge"], message, fix) if {
	review.subject.kind == "DaemonSet"
	not review.subject.spec.updateStrategy.type == "OnDelete"
	surge := review.subject.spec.updateStrategy.rollingUpdate.maxSurge
	amount.up(surge, 1) > 0
	count(_conflicts) > 0

	message := sprintf("maxSurge %v starts each new pod on its old pod's node, and %s", [surge, min(_conflicts)])
	fix := "Set maxSurge to 0 and maxUnavailable to 1."
}

default _fix := ""

# No selector lets two pods share a host port or a device.
_fix := "Set maxUnavailable to 1, or use the Recreate strategy." if count(_host_ports | _devices) > 0

_may_be_none(unavailable) if {
	is_string(unavailable)
} else if {
	unavailable == 0
}

_conflicts contains conflict if {
	some entry in review.pod_terms
	entry.type == "podAntiAffinity"
	entry.required
	terms.covers(entry.term, review.namespace, review.namespace)
	workload.selected(terms.label_selector(entry.term, review.pod), _old_pod)

	key := entry.term.topologyKey
	conflict := sprintf("required anti-affinity keeps a new pod off every %s that has an old one", [key])
}

_conflicts contains sprintf("host port %v keeps a new pod off every node that has an old one", [port]) if {
	some port in _host_ports
}

_conflicts contains sprintf("the new pod needs a spare %s while the old one holds its own", [name]) if {
	some name in _devices
}

_host_ports contains held.port if some held in ports.of(review.pod.spec)

# An extended resource must be named under limits.
_devices contains name if {
	some field in ["containers", "initContainers"]
	some container in review.pod.spec[field]
	some name, quantity in container.resources.limits
	resources.extended(name)
	not regex.match(_plentiful, name)
	resources.milli(quantity) > 0
}

# Addresses, enclave memory and device files that many pods of a node share.
_plentiful := `^(vpc\.amazonaws\.com|smarter-devices|devices\.kubevirt\.io|sgx\.intel\.com)/|networking\.gke\.io|/fuse$`

# Under another name, the pod's generated labels have other values, as those of the last revision do.
_old_pod := object.union(review.pod, {"object": {"metadata": {"name": "last revision"}}})
