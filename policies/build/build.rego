# METADATA
# description: Builds the objects and inputs of the Rego tests. It is not shipped.
package build

# METADATA
# description: A workload whose pods are labelled app=<name>.
workload(kind, name, spec) := labelled(kind, name, {"app": name}, spec)

# METADATA
# description: A workload whose pods have these labels.
labelled(kind, name, labels, spec) := object.union(
	{"apiVersion": _api_versions[kind], "kind": kind, "metadata": {"name": name, "namespace": "default"}},
	_wrap(kind, {"metadata": {"labels": labels}, "spec": spec}),
)

_api_versions := {
	"CronJob": "batch/v1",
	"DaemonSet": "apps/v1",
	"Deployment": "apps/v1",
	"Job": "batch/v1",
	"Pod": "v1",
	"ReplicaSet": "apps/v1",
	"ReplicationController": "v1",
	"StatefulSet": "apps/v1",
}

_wrap(kind, template) := template if {
	kind == "Pod"
} else := {"spec": {"jobTemplate": {"spec": {"template": template}}}} if {
	kind == "CronJob"
} else := {"spec": {"template": template}}

# METADATA
# description: The Deployment web.
web(spec) := workload("Deployment", "web", spec)

# METADATA
# description: An object with more fields in its spec.
with_spec(obj, fields) := object.union(obj, {"spec": fields})

# METADATA
# description: An object with more fields in its metadata.
with_metadata(obj, fields) := object.union(obj, {"metadata": fields})

# METADATA
# description: An object that names a controller.
owned(obj, kind, name) := with_metadata(obj, {"ownerReferences": [{"kind": kind, "name": name, "controller": true}]})

# METADATA
# description: Any other namespaced object.
resource(api_version, kind, name, spec) := {
	"apiVersion": api_version,
	"kind": kind,
	"metadata": {"name": name, "namespace": "default"},
	"spec": spec,
}

# METADATA
# description: A PodDisruptionBudget for the pods labelled app=<app>.
pdb(name, app, spec) := resource(
	"policy/v1", "PodDisruptionBudget", name,
	object.union({"selector": {"matchLabels": {"app": app}}}, spec),
)

# METADATA
# description: An autoscaler of the Deployment web.
autoscaler(least, most) := resource("autoscaling/v2", "HorizontalPodAutoscaler", "web", {
	"scaleTargetRef": {"kind": "Deployment", "name": "web"},
	"minReplicas": least,
	"maxReplicas": most,
})

# METADATA
# description: A KEDA ScaledObject for the Deployment web.
scaled_object(spec, annotations) := with_metadata(
	resource("keda.sh/v1alpha1", "ScaledObject", "web", object.union({"scaleTargetRef": {"name": "web"}}, spec)),
	{"annotations": annotations},
)

# METADATA
# description: A Node.
node(name, labels, taints) := {
	"apiVersion": "v1",
	"kind": "Node",
	"metadata": {"name": name, "labels": labels},
	"spec": {"taints": taints},
}

# METADATA
# description: A term that selects app=<app>, by host.
term(app) := {"topologyKey": "kubernetes.io/hostname", "labelSelector": {"matchLabels": {"app": app}}}

# METADATA
# description: A pod spec with required terms of podAffinity or podAntiAffinity.
required(type, terms) := {"affinity": {type: {"requiredDuringSchedulingIgnoredDuringExecution": terms}}}

# METADATA
# description: A pod spec with one preferred term of podAffinity or podAntiAffinity.
preferred(type, one) := {"affinity": {type: {"preferredDuringSchedulingIgnoredDuringExecution": [{
	"weight": 1,
	"podAffinityTerm": one,
}]}}}

# METADATA
# description: A pod spec with required node affinity. Each term is a list of requirements.
node_affinity(terms) := required("nodeAffinity", {"nodeSelectorTerms": [{"matchExpressions": one} | some one in terms]})

# METADATA
# description: A requirement.
expression(key, operator, values) := {"key": key, "operator": operator, "values": values}

# METADATA
# description: Gatekeeper's input for an object.
review(obj) := configured(obj, {})

# METADATA
# description: Gatekeeper's input for an object, with parameters.
configured(obj, parameters) := {"review": {"object": obj}, "parameters": parameters}

# METADATA
# description: Gatekeeper's inventory of some objects.
inventory(objects) := object.union_n([_filed(obj) | some obj in objects])

_filed(obj) := {"namespace": {obj.metadata.namespace: {obj.apiVersion: {obj.kind: {obj.metadata.name: obj}}}}} if {
	obj.metadata.namespace
} else := {"cluster": {obj.apiVersion: {obj.kind: {obj.metadata.name: obj}}}}

# METADATA
# description: The messages of some violations.
messages(violations) := {violation.msg | some violation in violations}

# METADATA
# description: The paths of some violations.
paths(violations) := {violation.details.path | some violation in violations}

# METADATA
# description: A pod spec that mounts the PersistentVolumeClaim data.
mounts := {"volumes": [{"name": "data", "persistentVolumeClaim": {"claimName": "data"}}]}

# METADATA
# description: The PersistentVolumeClaim data, which is ReadWriteOnce unless the spec says otherwise.
claim(spec) := resource("v1", "PersistentVolumeClaim", "data", object.union({"accessModes": ["ReadWriteOnce"]}, spec))

# METADATA
# description: The default StorageClass, called disks.
class(fields) := object.union(
	{
		"apiVersion": "storage.k8s.io/v1",
		"kind": "StorageClass",
		"metadata": {"name": "disks", "annotations": {"storageclass.kubernetes.io/is-default-class": "true"}},
		"provisioner": "ebs.csi.aws.com",
	},
	fields,
)
