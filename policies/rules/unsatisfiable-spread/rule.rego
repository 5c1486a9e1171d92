# METADATA
# title: unsatisfiable-spread
# description: >-
#   With fewer domains than minDomains, each domain takes only maxSkew pods. Under required anti-affinity it takes one.
#   If the pod's own nodeSelector or affinity allows too few domains for its replicas, the rest stay Pending on any
#   cluster. Under an autoscaler its maximum replicas are used.
# custom:
#   level: error
#   summary: The pod's own affinity allows fewer domains than its spread demands.
#   fix: Allow more domains, or lower minDomains to the number that are allowed.
#   fields: [topologySpreadConstraints.minDomains, affinity.nodeAffinity, nodeSelector]
#   inventory: [workloads, HorizontalPodAutoscaler, keda.sh/v1alpha1/ScaledObject, argoproj.io/v1alpha1/Rollout]
#   narrow: related
#   replacedByScheduler: true
package rules["unsatisfiable-spread"]

import data.lib.inventory
import data.lib.nodes
import data.lib.review
import data.lib.terms
import data.lib.text
import data.lib.workload

violation contains review.pod_finding(array.concat(entry.path, ["minDomains"]), message, "") if {
	some entry in review.pod_terms
	entry.type == "spread"
	entry.required
	entry.term.minDomains > 1
	allowed := _allowed(entry.term.topologyKey)
	allowed.count < entry.term.minDomains
	_counts_replicas(entry.term)
	not terms.idle_spread(entry, review.pod)
	_stays_uneven(entry.term, allowed)
	room := allowed.count * entry.term.maxSkew
	room < _replicas

	message := sprintf("minDomains is %d, but %s, so only %d of %d replicas can be scheduled", [
		entry.term.minDomains, allowed.why,
		room, _replicas,
	])
}

violation contains review.pod_finding(entry.path, message, _anti_affinity_fix) if {
	some entry in review.pod_terms
	entry.type == "podAntiAffinity"
	entry.required
	allowed := _listed(entry.term.topologyKey)
	allowed.count < _replicas
	_counts_replicas(entry.term)

	message := sprintf("anti-affinity lets no two replicas share a domain, but %s, so only %d of %d can be scheduled", [
		allowed.why, allowed.count,
		_replicas,
	])
}

_anti_affinity_fix := "Allow a domain for each replica, or make the anti-affinity a preference."

_replicas := inventory.scale(review.pod).most

_listed(key) := {"count": count(values), "why": why, "byNodeAffinity": true} if {
	values := nodes.values(review.pod.spec, key)
	count(values) > 0
	why := sprintf("the pod may use only %s in (%s)", [key, text.list(values)])
}

_allowed(key) := {"count": 1, "why": why, "byNodeAffinity": false} if {
	why := sprintf("pod affinity keeps all replicas in one %s", [key])
	some entry in review.pod_terms
	entry.type == "podAffinity"
	entry.required
	entry.term.topologyKey in {key, "kubernetes.io/hostname"}
	_counts_replicas(entry.term)
	terms.local(entry.term)
	not _selects_others(entry.term)
} else := _listed(key)

# Where the domains that the pod cannot use still count, other pods could fill them.
_stays_uneven(term, allowed) if {
	allowed.byNodeAffinity
	not term.nodeAffinityPolicy == "Ignore"
} else if {
	not _selects_others(term)
}

_selects_others(term) if {
	some pod in inventory.candidates(review.namespace, term.labelSelector)
	workload.maybe_selected(terms.label_selector(term, review.pod), pod)
}

# A key whose value differs from pod to pod makes each count only itself.
_counts_replicas(term) if {
	terms.selects_own(term, review.pod)
	every key in object.get(term, "matchLabelKeys", []) {
		not key in {"apps.kubernetes.io/pod-index", "statefulset.kubernetes.io/pod-name"}
		not key in object.get(review.pod, ["mapping", "variableLabels"], [])
	}
}
