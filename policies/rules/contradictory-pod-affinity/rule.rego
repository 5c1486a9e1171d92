# METADATA
# title: contradictory-pod-affinity
# description: >-
#   Required pod affinity asks for a pod in the same topology domain, and required anti-affinity forbids every such
#   pod in that domain or in a wider one, so no node fits. If a workload's affinity selects its own pods, the first is
#   scheduled and no other, so it is not reported if it never has two pods at once. The rule also reports a pod if
#   every pod of the input that its affinity selects has anti-affinity against it.
# custom:
#   level: error
#   summary: Required pod affinity and anti-affinity exclude each other.
#   fix: Give the anti-affinity a smaller topologyKey or another selector, or make one of the two a preference.
#   fields: [affinity.podAffinity.requiredDuringSchedulingIgnoredDuringExecution]
#   inventory: [workloads, HorizontalPodAutoscaler, keda.sh/v1alpha1/ScaledObject]
#   narrow: related
package rules["contradictory-pod-affinity"]

import data.lib.inventory
import data.lib.review
import data.lib.selector
import data.lib.terms
import data.lib.text
import data.lib.workload

violation contains review.pod_finding(anti.path, message, "") if {
	some affinity in _required("podAffinity")
	some anti in _required("podAntiAffinity")
	_within(affinity.term.topologyKey, anti.term.topologyKey)
	_namespaces_within(affinity.term, anti.term)

	forbidden := _requirements(anti.term)
	selector.implies(_wanted, forbidden)
	not _only_pod

	message := sprintf("pod affinity requires a pod with %s on the same %s, and anti-affinity forbids %s on the same %s", [
		selector.describe(_wanted), affinity.term.topologyKey,
		selector.describe(forbidden), anti.term.topologyKey,
	])
}

violation contains review.pod_finding(affinity.path, message, "") if {
	count(_targets) > 0
	some affinity in _required("podAffinity")
	every target in _targets {
		_has_anti_affinity_to_pod(target, affinity.term.topologyKey)
	}

	message := sprintf("pod affinity requires a pod with %s on the same %s, and the anti-affinity of %s forbids that", [
		selector.describe(_wanted), affinity.term.topologyKey,
		text.list({workload.ref(target.object) | some target in _targets}),
	])
}

# Undefined if the pod may be its own target, or may find one in another namespace.
_targets := [pod |
	some pod in inventory.candidates(review.namespace, _required("podAffinity")[0].term.labelSelector)
	workload.maybe_selected(wanted, pod)
] if {
	every entry in _required("podAffinity") {
		terms.local(entry.term)
		entry.term.labelSelector
	}
	wanted := {"matchExpressions": _wanted}
	not workload.maybe_selected(wanted, review.pod)
}

_has_anti_affinity_to_pod(target, key) if {
	some term in target.spec.affinity.podAntiAffinity.requiredDuringSchedulingIgnoredDuringExecution
	_within(key, term.topologyKey)
	terms.covers(term, review.namespace, review.namespace)
	workload.selected(terms.label_selector(term, target), review.pod)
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

_namespaces_within(affinity, anti) if {
	terms.local(affinity)
	terms.covers(anti, review.namespace, review.namespace)
} else if {
	not terms.local(affinity)
	every namespace in object.get(affinity, "namespaces", []) {
		terms.covers(anti, review.namespace, namespace)
	}
	_selector_within(affinity, anti)
}

_selector_within(affinity, anti) if {
	not affinity.namespaceSelector
} else if {
	selector.implies(selector.requirements(affinity.namespaceSelector), selector.requirements(anti.namespaceSelector))
}

_only_pod if {
	every entry in _required("podAffinity") {
		terms.selects_own(entry.term, review.pod)
	}
	not _several
}

_several if inventory.scale(review.pod).most > 1

_several if review.pod.kind == "DaemonSet"

_several if {
	job := object.get(review.subject.spec, ["jobTemplate", "spec"], review.subject.spec)
	job.parallelism > 1
	object.get(job, "completions", job.parallelism) > 1
}
