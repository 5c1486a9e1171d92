# METADATA
# title: spread-counts-old-revision
# description: >-
#   During a rolling update the constraint counts the pods that are about to go. The new pods can end up in one domain,
#   and nothing moves them afterwards. Most constraints are written so, which is why the rule is opt-in.
# custom:
#   level: warning
#   optIn: true
#   summary: A rolling Deployment's topology spread constraint also counts the pods of the old revision.
#   fix: Add pod-template-hash to the constraint's matchLabelKeys.
#   kinds: [Deployment]
#   fields: [topologySpreadConstraints]
#   inventory: [HorizontalPodAutoscaler, keda.sh/v1alpha1/ScaledObject, argoproj.io/v1alpha1/Rollout]
#   narrow: related
package rules["spread-counts-old-revision"]

import data.lib.inventory
import data.lib.review
import data.lib.rollout
import data.lib.terms

violation contains review.pod_finding(array.concat(entry.path, ["matchLabelKeys"]), message, "") if {
	rollout.rolls(review.pod)
	inventory.scale(review.pod).most > 1
	some entry in review.pod_terms
	entry.type == "spread"
	not "pod-template-hash" in object.get(entry.term, "matchLabelKeys", [])
	not terms.idle_spread(entry, review.pod)
	terms.selects_own(entry.term, review.pod)

	message := sprintf("the spread over %s counts the old pods too, so an update can leave the new ones uneven", [
		entry.term.topologyKey,
	])
}
