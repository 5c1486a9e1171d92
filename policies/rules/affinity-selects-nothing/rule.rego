# METADATA
# title: affinity-selects-nothing
# description: >-
#   Kubernetes does not report a selector that matches no pod. Anti-affinity and topology spread constraints then let
#   all replicas share a node, and required affinity leaves the pod Pending. The usual cause is a label that was
#   renamed in one place. A term is not reported if it looks only in namespaces outside the input, for labels that no
#   pod of the input has. The finding is only info if the term seems meant for the pods of a custom resource that has
#   no mapping.
# custom:
#   level: warning
#   summary: A pod affinity term, anti-affinity term or topology spread constraint selects no pod of the input.
#   fix: Use labels that the pods have. If the pods come from another release, waive the finding.
#   fields: [affinity.podAffinity, affinity.podAntiAffinity, topologySpreadConstraints]
#   onlyWith: [termForOtherPods]
#   inventory: [workloads, Namespace]
#   narrow: related
package rules["affinity-selects-nothing"]

import data.lib.inventory
import data.lib.review
import data.lib.selector
import data.lib.terms
import data.lib.text
import data.lib.workload

violation contains _with_unmatched(finding, entry, found_in) if {
	some entry in review.pod_terms
	not terms.selects_own(entry.term, review.pod)
	not terms.idle_spread(entry, review.pod)

	# mismatchLabelKeys is for other tenants' pods, which one release does not hold.
	term := object.remove(entry.term, ["mismatchLabelKeys"])
	not _selects_a_pod(term)
	found_in := _namespaces_with_match(term)
	_about_the_input(term, found_in)

	message := sprintf("%s %s", [terms.names[entry.type], _problem(term, found_in)])
	finding := review.pod_finding(array.concat(entry.path, ["labelSelector"]), message, "")
}

# A spread constraint is about the workload's own pods, and never an operator's.
_with_unmatched(finding, entry, found_in) := review.unmatched(finding, wanted) if {
	entry.type != "spread"
	count(found_in) == 0
	wanted := selector.requirements(entry.term.labelSelector)
} else := finding

_selects_a_pod(term) if {
	_may_cover(term, review.namespace)
	some pod in _own_pods
	workload.maybe_selected(terms.label_selector(term, review.pod), pod)
}

_selects_a_pod(term) if {
	wanted := terms.label_selector(term, review.pod)
	some namespace in inventory.namespaces_for(term, review.namespace)
	_may_cover(term, namespace)
	some pod in _others(namespace, term)
	workload.maybe_selected(wanted, pod)
}

# The namespaces that have a pod with the labels. If the term looks beyond its own this reads all, so it is asked last.
_namespaces_with_match(term) := {workload.namespace(pod.object) |
	wanted := terms.label_selector(term, review.pod)
	some pod in array.concat(_own_pods, _candidates(term, review.namespace))
	workload.maybe_selected(wanted, pod)
}

_candidates(term, own) := _others(own, term) if {
	not term.namespaceSelector
	every namespace in object.get(term, "namespaces", []) {
		namespace == own
	}
} else := [pod |
	some namespace in inventory.namespaces
	some pod in _others(namespace, term)
]

_own_pods := array.concat([review.pod], inventory.variants_of(review.pod.object))

_others(namespace, term) := array.concat(
	inventory.candidates(namespace, term.labelSelector),
	inventory.variants(namespace),
)

_may_cover(term, namespace) if {
	terms.covers(term, review.namespace, namespace)
} else if {
	selector.matches(term.namespaceSelector, inventory.namespace_labels(namespace))
} else if {
	not inventory.namespace_labels(namespace)
	every requirement in selector.requirements(term.namespaceSelector) {
		_may_allow(requirement, namespace)
	}
}

_may_allow(requirement, namespace) if {
	requirement.key != "kubernetes.io/metadata.name"
} else if {
	selector.allows(requirement, namespace)
}

_about_the_input(term, found_in) if {
	terms.covers(term, review.namespace, review.namespace)
} else if {
	count(found_in) > 0
} else if {
	some namespace in term.namespaces
	count(inventory.pods(namespace)) > 0
}

_problem(term, found_in) := "has no labelSelector, so it matches no pod" if {
	not term.labelSelector
} else := sprintf("selector %s matches pods only in namespaces where the term does not look: %s", [
	_written(term),
	text.list(found_in),
]) if {
	count(found_in) > 0
} else := sprintf("selector %s matches no pod of the input; its own pods have %s", [_written(term), _own_labels(term)])

_written(term) := selector.describe(selector.requirements(terms.label_selector(term, review.pod)))

_own_labels(term) := concat(", ", {_own_label(requirement.key) |
	some requirement in selector.requirements(terms.label_selector(term, review.pod))
	not workload.maybe_selected({"matchExpressions": [requirement]}, review.pod)
})

_own_label(key) := sprintf("%s=%v", [key, value]) if {
	value := workload.bound_labels(review.pod)[key]
} else := sprintf("no label %s", [key])
