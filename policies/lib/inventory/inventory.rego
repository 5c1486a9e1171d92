# METADATA
# description: |
#   What else the release or the cluster holds. The object under review is left out, since on an update
#   the inventory has its old copy, and so is all that is being deleted.
package lib.inventory

import data.lib.workload

# METADATA
# description: The known nodes, by name.
# scope: document
default nodes := {}

nodes := data.inventory.cluster.v1.Node

# METADATA
# description: The namespaces that hold any object.
namespaces := _filed_namespaces | {"default" | count(_unfiled) > 0}

default _filed_namespaces := set()

_filed_namespaces := object.keys(data.inventory.namespace)

# METADATA
# description: The labels of a namespace. Undefined if its Namespace object is not known.
namespace_labels(namespace) := object.union(
	object.get(data.inventory.cluster.v1.Namespace[namespace], ["metadata", "labels"], {}),
	{"kubernetes.io/metadata.name": namespace},
)

# METADATA
# description: The other objects of one kind in a namespace.
objects(namespace, kind) := [obj |
	obj := _shelves(namespace)[_][_][kind][_]
	not _left_out(obj)
]

# METADATA
# description: The pods of the other workloads in a namespace, those that a controller owns included.
pods(namespace) := [workload.pod(obj) |
	obj := _shelves(namespace)[_][_][_][_]
	not _left_out(obj)
]

# The objects of a namespace, as a list of trees by apiVersion, kind and name.
_shelves(namespace) := array.concat(
	[shelf | shelf := data.inventory.namespace[namespace]],
	[_unfiled | namespace == "default"],
)

# gator files a manifest that names no namespace under `cluster`, whatever its kind.
_unfiled[version][kind] := named if {
	some version, kinds in data.inventory.cluster
	some kind, named in kinds
	not kind in {"Namespace", "Node"}
}

# METADATA
# description: |
#   How many pods a workload has, as {least, most, autoscaler}. An autoscaler that targets it owns the count,
#   and is named as Kind/name. Undefined where neither says.
scale(pod) := min(ranges)[1] if {
	ranges := {[range.least, range] |
		some kind in ["HorizontalPodAutoscaler", "ScaledObject"]
		some scaler in objects(workload.namespace(pod.object), kind)
		scaler.spec.scaleTargetRef.name == workload.name(pod.object)
		target := object.union({"kind": "Deployment"}, scaler.spec.scaleTargetRef)
		target.kind == pod.object.kind
		range := _range(scaler)
	}
	count(ranges) > 0
} else := {"least": replicas, "most": replicas, "autoscaler": ""} if {
	replicas := workload.replicas(pod)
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
