# METADATA
# title: rollout-holds-volume
# description: >-
#   If no pod may be unavailable, the old pod keeps its volume until the new pod is ready. On another node the new pod
#   cannot attach it, so the rollout never ends. The claim must be in the input. A ReadWriteOnce claim is not reported
#   if its volume is local or a file share, if the pods keep to one node, or if only one node is known.
# custom:
#   level: warning
#   summary: A rolling update may stop no pod first, and the new pod needs a volume that the old one holds.
#   fix: Set strategy.type to Recreate, or use a StatefulSet.
#   kinds: [Deployment]
#   fields: [volumes.persistentVolumeClaim]
#   inventory:
#     - v1/PersistentVolumeClaim
#     - v1/PersistentVolume
#     - storage.k8s.io/v1/StorageClass
#     - Node
#     - HorizontalPodAutoscaler
#     - keda.sh/v1alpha1/ScaledObject
#     - argoproj.io/v1alpha1/Rollout
#   narrow: storage
#   needs: [v1/PersistentVolumeClaim]
package rules["rollout-holds-volume"]

import data.lib.claims
import data.lib.inventory
import data.lib.nodes
import data.lib.review
import data.lib.rollout
import data.lib.terms

violation contains review.finding(["spec", "strategy"], message, "") if {
	rollout.rolls(review.pod)
	count(_held) > 0

	message := sprintf("%s, and the new pod needs %s, which the old one holds", [
		rollout.surges_first(review.subject, inventory.scale(review.pod)),
		min(_held),
	])
}

_held contains sprintf("the %s claim %s", [mode, mount.name]) if {
	some mount in claims.mounted(review.pod)
	storage := inventory.claim(review.namespace, mount.name)
	mode := claims.single_mode(storage.spec)
	not _shared(mode, storage)
}

_shared("ReadWriteOnce", storage) if {
	claims.never_attached(storage)
} else if {
	nodes.only(review.pod.spec)
} else if {
	count(inventory.nodes) == 1
} else if {
	some term in terms.same_node(review.pod.spec)
	not "pod-template-hash" in object.get(term, "matchLabelKeys", [])
}
