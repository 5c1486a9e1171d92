# METADATA
# title: contradictory-pod-affinity
# description: >-
#   Required pod affinity asks for a pod in the same domain, and required anti-affinity forbids every such pod in
#   that domain or in a wider one, so no node will do. A workload that is its own target gets its first pod placed
#   and no other, so with one replica it is not reported.
# custom:
#   level: error
#   summary: Required pod affinity and anti-affinity exclude each other.
#   fix: Give the anti-affinity a smaller topologyKey or another selector, or make one of the two a preference.
#   fields: [affinity.podAffinity.requiredDuringSchedulingIgnoredDuringExecution]
package rules["contradictory-pod-affinity"]

import data.lib.review
import data.lib.selector
import data.lib.terms
import data.lib.workload

violation contains review.pod_finding(apart.path, message, "") if {
	some near in _required("podAffinity")
	some apart in _required("podAntiAffinity")
	_within(near.term.topologyKey, apart.term.topologyKey)
	_namespaces_within(near.term, apart.term)

	forbidden := _requirements(apart.term)
	selector.implies(_wanted, forbidden)
	not _only_pod

	message := sprintf("pod affinity requires a pod with %s on the same %s, and anti-affinity forbids %s on the same %s", [
		selector.describe(_wanted), near.term.topologyKey,
		selector.describe(forbidden), apart.term.topologyKey,
	])
}

_required(type) := [entry | some entry in review.pod_terms; entry.type == type; entry.required]

_requirements(term) := selector.requirements(terms.label_selector(term, review.pod))

# The scheduler counts only a pod that matches all of the affinity terms.
_wanted := [requirement | some entry in _required("podAffinity"); some requirement in _requirements(entry.term)]

_ranks := {"kubernetes.io/hostname": 0, "topology.kubernetes.io/zone": 1, "topology.kubernetes.io/region": 2}

_within(inner, outer) if {
	inner == outer
} else if {
	_ranks[inner] < _ranks[outer]
}

_namespaces_within(near, apart) if {
	terms.local(near)
	terms.covers(apart, review.namespace, review.namespace)
} else if {
	not terms.local(near)
	every namespace in object.get(near, "namespaces", []) {
		terms.covers(apart, review.namespace, namespace)
	}
	_selector_within(near, apart)
}

_selector_within(near, apart) if {
	not near.namespaceSelector
} else if {
	selector.implies(selector.requirements(near.namespaceSelector), selector.requirements(apart.namespaceSelector))
}

_only_pod if {
	every entry in _required("podAffinity") {
		terms.selects_own(entry.term, review.pod)
	}
	not _several
}

_several if workload.replicas(review.pod) > 1

_several if review.pod.kind == "DaemonSet"

_several if review.subject.spec.parallelism > 1

_several if review.subject.spec.jobTemplate.spec.parallelism > 1
