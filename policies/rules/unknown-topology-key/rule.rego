# METADATA
# title: unknown-topology-key
# description: >-
#   Topology keys are node labels. If no node has the label, anti-affinity and preferences over it do nothing, while
#   required affinity and a topology spread constraint with DoNotSchedule leave the pod Pending. Nodes are known from
#   --nodes, from the Nodes in the input, or in Gatekeeper from the cluster.
# custom:
#   level: warning
#   summary: No known node has a topology key.
#   fix: Use a label that the nodes have, or label them.
#   fields: [affinity.podAffinity, affinity.podAntiAffinity, topologySpreadConstraints]
#   inventory: [Node]
#   needs: [Node]
package rules["unknown-topology-key"]

import data.lib.inventory
import data.lib.review
import data.lib.terms

violation contains review.pod_finding(array.concat(entry.path, ["topologyKey"]), message, "") if {
	count(_nodes) > 0
	some entry in review.pod_terms
	not _known(entry.term.topologyKey)

	message := sprintf("no known node has the label %s, so the %s %s", [
		entry.term.topologyKey,
		terms.names[entry.type], _outcome(entry),
	])
}

_nodes := inventory.nodes

_known(key) if {
	some node in _nodes
	node.metadata.labels[key]
}

_outcome(entry) := "leaves the pod Pending" if {
	entry.required
	entry.type != "podAntiAffinity"
} else := "does nothing"
