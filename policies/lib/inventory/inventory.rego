# METADATA
# description: |
#   What else the release or the cluster holds. The object under review is left out, since on an update
#   the inventory has its old copy, and so is all that is being deleted.
package lib.inventory

import data.lib.workload

# METADATA
# description: The known nodes.
nodes := [node | some node in data.inventory.cluster.v1.Node]

# METADATA
# description: The namespaces that hold any object.
namespaces := {namespace | some namespace; data.inventory.namespace[namespace]}

# METADATA
# description: The labels of a namespace. Undefined if its Namespace object is not known.
namespace_labels(namespace) := object.union(
	object.get(data.inventory.cluster.v1.Namespace[namespace], ["metadata", "labels"], {}),
	{"kubernetes.io/metadata.name": namespace},
)

# METADATA
# description: The other objects of one kind in a namespace.
objects(namespace, kind) := [obj |
	obj := data.inventory.namespace[namespace][_][kind][_]
	not _left_out(obj)
]

# METADATA
# description: The pods of the other workloads in a namespace, those that a controller owns included.
pods(namespace) := [workload.pod(obj) |
	obj := data.inventory.namespace[namespace][_][_][_]
	not _left_out(obj)
]

_left_out(obj) if obj.metadata.deletionTimestamp

_left_out(obj) if {
	obj.metadata.name == input.review.object.metadata.name
	obj.kind == input.review.object.kind
	workload.namespace(obj) == workload.namespace(input.review.object)
}
