# METADATA
# title: rollout-needs-spare-node
# description: >-
#   If no pod may be unavailable, a new pod must start before an old one stops. If the two cannot share a node, the
#   rollout waits for a spare node, and never ends on a cluster that has none. The default maxUnavailable, 25%, rounds
#   down to zero for up to three replicas. Under an autoscaler its minimum replicas are used.
# custom:
#   level: warning
#   summary: A rolling update may stop no pod first, and anti-affinity or a hostPort keeps old and new pods apart.
#   fix: Set maxUnavailable to 1, or let revisions share a node with pod-template-hash in the term's matchLabelKeys.
#   kinds: [Deployment, DaemonSet]
#   inventory: [HorizontalPodAutoscaler, keda.sh/v1alpha1/ScaledObject, argoproj.io/v1alpha1/Rollout]
#   narrow: related
package rules["rollout-needs-spare-node"]

import data.lib.amount
import data.lib.inventory
import data.lib.review
import data.lib.terms
import data.lib.workload

violation contains review.finding(["spec", "strategy", "rollingUpdate", "maxUnavailable"], message, _fix) if {
	review.subject.kind == "Deployment"
	unavailable := object.get(review.subject.spec, ["strategy", "rollingUpdate", "maxUnavailable"], "25%")
	_may_be_none(unavailable)
	not review.subject.spec.strategy.type == "Recreate"
	not review.pod.mapping
	count(_conflicts) > 0

	scale := inventory.scale(review.pod)
	scale.least > 0
	amount.down(unavailable, scale.least) == 0

	# Where neither allows a step, the controller lets one pod be unavailable.
	amount.up(object.get(review.subject.spec, ["strategy", "rollingUpdate", "maxSurge"], "25%"), scale.least) > 0

	message := sprintf("maxUnavailable %v of %s lets no pod stop first, and %s", [
		unavailable, _replicas(scale),
		min(_conflicts),
	])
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

# No selector lets two pods share a host port.
_fix := "Set maxUnavailable to 1, or use the Recreate strategy." if count(_host_ports) > 0

_may_be_none(unavailable) if {
	is_string(unavailable)
} else if {
	unavailable == 0
}

_replicas(scale) := sprintf("%d replicas (the minimum of %s)", [scale.least, scale.autoscaler]) if {
	scale.autoscaler != ""
} else := "1 replica" if {
	scale.least == 1
} else := sprintf("%d replicas", [scale.least])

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

_host_ports contains _host_port(exposed) if {
	some container in _long_running_containers
	some exposed in container.ports
}

# Under another name, the pod's generated labels have other values, as those of the last revision do.
_old_pod := object.union(review.pod, {"object": {"metadata": {"name": "last revision"}}})

_long_running_containers := array.concat(
	object.get(review.pod.spec, "containers", []),
	[container | some container in review.pod.spec.initContainers; container.restartPolicy == "Always"],
)

_host_port(exposed) := exposed.hostPort if {
	exposed.hostPort > 0
} else := exposed.containerPort if {
	review.pod.spec.hostNetwork == true
}
