# METADATA
# description: |
#   What else the release or the cluster holds. The object under review is left out, since on an update
#   the inventory has its old copy, and so is all that is being deleted.
#
#   In Gatekeeper a namespace may hold thousands of objects, and OPA converts one in full when it is put in a
#   collection or passed to a function. So each scan here passes over an object by one field before it does either.
package lib.inventory

import data.lib.mapped
import data.lib.workload

# METADATA
# description: The known nodes, by name.
# scope: document
default nodes := {}

nodes := data.inventory.cluster.v1.Node

# METADATA
# description: The namespaces that hold any object.
# scope: document
namespaces contains namespace if some namespace, _ in data.inventory.namespace

namespaces contains "default" if {
	some kinds in data.inventory.cluster
	some kind, _ in kinds
	not kind in _cluster_kinds
}

# METADATA
# description: The labels of a namespace. Undefined if its Namespace object is not known.
namespace_labels(namespace) := object.union(
	object.get(data.inventory.cluster.v1.Namespace[namespace], ["metadata", "labels"], {}),
	{"kubernetes.io/metadata.name": namespace},
)

# METADATA
# description: The other objects of one kind in a namespace.
objects(namespace, kind) := [obj |
	not kind in _cluster_kinds
	some place in _places
	obj := _shelf(namespace, place)[_][kind][_]
	not _left_out(obj)
]

# METADATA
# description: Holds if a namespace has an object of one of the kinds, be it the one under review.
holds(namespace, kinds) if {
	some place in _places
	some kind in kinds
	_shelf(namespace, place)[_][kind][_]
}

# METADATA
# description: The pods of the other workloads in a namespace, those that a controller owns included.
pods(namespace) := [pod(namespace, key) | some key in workloads(namespace)]

# METADATA
# description: Keys for `pod`, with which a rule can stop at the first workload that answers its question.
workloads(namespace) := [[place, version, kind, name] |
	some [place, version, kind] in _drawers(namespace)
	workload.is_kind(kind)
	some name, _ in _shelf(namespace, place)[version][kind]
]

# METADATA
# description: The pod of one of `workloads`. Undefined if it has none, or is left out.
pod(namespace, [place, version, kind, name]) := workload.pod(obj) if {
	obj := _shelf(namespace, place)[version][kind][name]
	not _left_out(obj)
}

# METADATA
# description: Those of `pods` that a label selector may match. It is quicker than `pods`, and may offer too many.
candidates(namespace, wanted) := array.concat(labelled, _mapped_pods(namespace)) if {
	labels := object.remove(wanted.matchLabels, workload.all_generated_keys)
	count(labels) > 0
	labelled := [workload.pod(obj) |
		some [place, version, kind] in _built_in(namespace)
		path := array.concat(workload.templates[kind], ["metadata", "labels"])
		some obj in _shelf(namespace, place)[version][kind]
		object.subset(object.get(obj, path, {}), labels)
		not _left_out(obj)
	]
} else := pods(namespace)

# METADATA
# description: The other budgets in a namespace that may cover a pod. It may offer too many.
budgets(namespace, subject) := [obj |
	labels := workload.labels(subject)
	some place in _places
	obj := _shelf(namespace, place)[_].PodDisruptionBudget[_]
	object.subset(labels, object.get(obj, ["spec", "selector", "matchLabels"], {}))
	not _left_out(obj)
]

# METADATA
# description: The set of all tolerations in a namespace. It may include those of what is left out.
tolerations(namespace) := built_in | {each | each := _mapped_pods(namespace)[_].spec.tolerations[_]} if {
	built_in := {toleration |
		some [place, version, kind] in _built_in(namespace)
		path := array.concat(workload.templates[kind], ["spec", "tolerations"])
		some obj in _shelf(namespace, place)[version][kind]
		some toleration in object.get(obj, path, [])
	}
}

# METADATA
# description: Those of `pods` that have one of a set of tolerations, once for each, and the mapped ones.
tolerating(namespace, wanted) := array.concat(built_in, _mapped_pods(namespace)) if {
	built_in := [workload.pod(obj) |
		some [place, version, kind] in _built_in(namespace)
		path := array.concat(workload.templates[kind], ["spec", "tolerations"])
		some obj in _shelf(namespace, place)[version][kind]
		some toleration in object.get(obj, path, [])
		toleration in wanted
		not _left_out(obj)
	]
}

# METADATA
# description: |
#   The pods of mapped resources that `pods` lacks, as they would count twice: those with the labels of an update, and
#   those made from the template that a workloadRef names. A selector may be meant for them.
variants(namespace) := [variant |
	some [place, version, kind] in _drawers(namespace)
	not version in workload.built_in_versions
	workload.is_kind(kind)
	some obj in _shelf(namespace, place)[version][kind]
	not _left_out(obj)
	some variant in variants_of(obj)
]

# METADATA
# description: The `variants` of one object.
variants_of(obj) := found if {
	reference := mapped.workload_ref(obj)
	found := [variant |
		some other in objects(workload.namespace(obj), reference.kind)
		other.metadata.name == reference.name
		resolved := mapped.with_template(obj, other.spec.template)
		some variant in array.concat([mapped.pod(resolved)], _updating(resolved))
	]
} else := _updating(obj)

_updating(obj) := [variant] if {
	variant := mapped.updating_pod(obj)
} else := []

_built_in(namespace) := [[place, version, kind] |
	some [place, version, kind] in _drawers(namespace)
	version in workload.built_in_versions
	workload.templates[kind]
]

_mapped_pods(namespace) := [workload.pod(obj) |
	some [place, version, kind] in _drawers(namespace)
	not version in workload.built_in_versions
	workload.is_kind(kind)
	some obj in _shelf(namespace, place)[version][kind]
	not _left_out(obj)
]

# Where each kind of object lies in a namespace.
_drawers(namespace) := [[place, version, kind] |
	some place in _places
	some version, kinds in _shelf(namespace, place)
	some kind, _ in kinds
]

# The objects of a namespace are in two trees, each by apiVersion, kind and name. That is because gator files a manifest
# that names no namespace under `cluster`, whatever its kind.
_places := ["filed", "unfiled"]

_shelf(namespace, "filed") := data.inventory.namespace[namespace]

_shelf("default", "unfiled") := data.inventory.cluster

_cluster_kinds := {"Namespace", "Node"}

# METADATA
# description: |
#   How many pods a workload has, as {least, most, autoscaler}. An autoscaler that targets it owns the count,
#   and is named as Kind/name. Undefined where neither says, and where an Argo Rollout runs the workload's template.
scale(subject) := _own_scale(subject) if not _rolled_out(subject.object)

_rolled_out(obj) if {
	some rollout in objects(workload.namespace(obj), "Rollout")
	rollout.spec.workloadRef.name == obj.metadata.name
	rollout.spec.workloadRef.kind == obj.kind
}

_own_scale(subject) := min(ranges)[1] if {
	ranges := {[range.least, range] |
		some kind in ["HorizontalPodAutoscaler", "ScaledObject"]
		some scaler in objects(workload.namespace(subject.object), kind)
		scaler.spec.scaleTargetRef.name == workload.name(subject.object)
		target := object.union({"kind": "Deployment"}, scaler.spec.scaleTargetRef)
		target.kind == subject.object.kind
		range := _range(scaler)
	}
	count(ranges) > 0
} else := {"least": replicas, "most": replicas, "autoscaler": ""} if {
	replicas := workload.replicas(subject)
}

# A workload that is scaled to zero has no pod to place, so the least that matters is one.
_range(scaler) := {
	"least": max([1, object.get(scaler.spec, "minReplicas", object.get(scaler.spec, "minReplicaCount", 1))]),
	"most": object.get(scaler.spec, "maxReplicas", object.get(scaler.spec, "maxReplicaCount", 100)),
	"autoscaler": workload.ref(scaler),
}

_left_out(obj) if obj.metadata.deletionTimestamp

_left_out(obj) if {
	obj.metadata.name == input.review.object.metadata.name
	obj.kind == input.review.object.kind
	workload.namespace(obj) == workload.namespace(input.review.object)
}
