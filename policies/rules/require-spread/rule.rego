# METADATA
# title: require-spread
# description: >-
#   Without anti-affinity or a topology spread constraint, the scheduler may put every replica in one failure domain.
#   Only a term that selects the workload's own pods counts. Under an autoscaler its maximum replicas are used.
# custom:
#   level: warning
#   optIn: true
#   summary: Replicas above a number need anti-affinity or a topology spread constraint.
#   fix: Add a topologySpreadConstraint over the key that selects the workload's own pods.
#   inventory: [HorizontalPodAutoscaler, keda.sh/v1alpha1/ScaledObject, argoproj.io/v1alpha1/Rollout]
#   narrow: related
#   parameters:
#     type: object
#     properties:
#       replicasAbove:
#         type: integer
#         description: Workloads with more replicas than this must spread. The default is 1.
#         minimum: 0
#       topologyKeys:
#         type: array
#         description: They must spread over each of these. The default is kubernetes.io/hostname.
#         minItems: 1
#         items: {type: string}
#       strict:
#         type: boolean
#         description: If true, preferred anti-affinity and ScheduleAnyway do not count. The default is false.
#   exampleParameters:
#     topologyKeys: [topology.kubernetes.io/zone]
package rules["require-spread"]

import data.lib.inventory
import data.lib.review
import data.lib.terms

violation contains review.pod_finding(["topologySpreadConstraints"], message, "") if {
	review.pod.kind != "Pod"
	review.made_by != "Deployment" # which sets the count
	replicas := inventory.scale(review.pod).most
	replicas > _parameter("replicasAbove", 1)
	some key in _parameter("topologyKeys", ["kubernetes.io/hostname"])
	not key in _spread_keys

	message := sprintf("%d replicas have no %santi-affinity or spread constraint over %s", [
		replicas, {true: "required ", false: ""}[_strict],
		key,
	])
}

_parameter(name, fallback) := object.get(input, ["parameters", name], fallback)

_strict := _parameter("strict", false)

_spread_keys contains entry.term.topologyKey if {
	some entry in review.pod_terms
	entry.type != "podAffinity"
	entry.required in {true, _strict}
	terms.selects_own(entry.term, review.pod)
	not terms.idle_spread(entry, review.pod)
}
