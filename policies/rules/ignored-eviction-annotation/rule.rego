# METADATA
# title: ignored-eviction-annotation
# description: >-
#   The Cluster Autoscaler and Karpenter read these annotations on pods. A workload does not pass its own annotations
#   down, and a label is not read. Karpenter 1.0 dropped do-not-evict and do-not-consolidate, and scale-down-disabled is
#   read only on nodes. Nothing is reported if the pod also has the annotation that works.
# custom:
#   level: warning
#   summary: An autoscaler's eviction annotation stands where nothing reads it, or is retired.
#   fix: Put the annotation in the metadata of the pod template.
#   metadataKeys: [cluster-autoscaler.kubernetes.io/, karpenter.sh/]
package rules["ignored-eviction-annotation"]

import data.lib.review
import data.lib.text
import data.lib.workload

violation contains review.finding(array.concat(place, [key]), message, fix) if {
	not review.pod.mapping
	some place in _places[review.subject.kind]
	some key, value in object.get(review.subject, place, {})
	key in _known
	not [key, value] in _without_effect
	[working, setting] := object.get(_replacements, key, [key, value])
	not working in object.keys(object.get(review.subject, _pod_annotations, {}))

	message := sprintf("%s %s", [key, _problem(key, place)])
	fix := sprintf(`Set %s: "%v" under %s.`, [working, setting, text.path(_pod_annotations)])
}

_pod_annotations := array.concat(workload.templates[review.pod.kind], ["metadata", "annotations"])

_safe_to_evict := "cluster-autoscaler.kubernetes.io/safe-to-evict"

_scale_down_disabled := "cluster-autoscaler.kubernetes.io/scale-down-disabled"

_do_not_disrupt := "karpenter.sh/do-not-disrupt"

_replacements := {
	_scale_down_disabled: [_safe_to_evict, "false"],
	"karpenter.sh/do-not-consolidate": [_do_not_disrupt, "true"],
	"karpenter.sh/do-not-evict": [_do_not_disrupt, "true"],
}

_known := {
	"cluster-autoscaler.kubernetes.io/enable-ds-eviction",
	"cluster-autoscaler.kubernetes.io/safe-to-evict",
	"cluster-autoscaler.kubernetes.io/safe-to-evict-local-volumes",
	"cluster-autoscaler.kubernetes.io/scale-down-disabled",
	"karpenter.sh/do-not-consolidate",
	"karpenter.sh/do-not-disrupt",
	"karpenter.sh/do-not-evict",
}

_without_effect contains [key, "false"] if some key in (object.keys(_replacements) | {_do_not_disrupt})

_problem(key, place) := "is read only on nodes" if {
	key == _scale_down_disabled
} else := "is retired: Karpenter 1.0 and later do not read it" if {
	_replacements[key]
} else := "is a label here, and is read only as an annotation" if {
	"labels" in place
} else := "is read only on pods, which do not inherit it from here"

_usual := [
	["metadata", "annotations"], ["metadata", "labels"],
	["spec", "template", "metadata", "annotations"], ["spec", "template", "metadata", "labels"],
]

_places := {
	"CronJob": [
		["metadata", "annotations"], ["metadata", "labels"],
		["spec", "jobTemplate", "metadata", "annotations"], ["spec", "jobTemplate", "metadata", "labels"],
		["spec", "jobTemplate", "spec", "template", "metadata", "annotations"],
		["spec", "jobTemplate", "spec", "template", "metadata", "labels"],
	],
	"DaemonSet": _usual,
	"Deployment": _usual,
	"Job": _usual,
	"Pod": [["metadata", "annotations"], ["metadata", "labels"]],
	"ReplicaSet": _usual,
	"ReplicationController": _usual,
	"StatefulSet": _usual,
}
