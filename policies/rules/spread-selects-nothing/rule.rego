# METADATA
# title: spread-selects-nothing
# description: >-
#   The scheduler counts no pods for a constraint whose selector is absent or empty. Every domain then looks equal,
#   and all replicas may land on one node. Unlike elsewhere in Kubernetes, an empty selector does not mean all pods.
# custom:
#   level: error
#   summary: A topology spread constraint has no selector, or an empty one, so it counts no pods.
#   fix: Set labelSelector to the labels of the workload's own pods.
#   fields: [topologySpreadConstraints]
package rules["spread-selects-nothing"]

import data.lib.review
import data.lib.terms

violation contains review.pod_finding(array.concat(entry.path, ["labelSelector"]), message, "") if {
	some entry in review.pod_terms
	terms.idle_spread(entry, review.pod)

	message := sprintf("the spread constraint over %s has %s, so it counts no pods and spreads nothing", [
		object.get(entry.term, "topologyKey", "no key"),
		_lack(entry.term),
	])
}

_lack(term) := "no labelSelector" if {
	not term.labelSelector
} else := sprintf("an empty labelSelector, and its pods lack the matchLabelKeys %s", [keys]) if {
	count(term.matchLabelKeys) > 0
	keys := concat(", ", term.matchLabelKeys)
} else := "an empty labelSelector"
