# METADATA
# description: Finds the pod in any workload, a mapped custom resource too, and says which selectors match it.
package lib.workload

import data.lib.mapped
import data.lib.mappings
import data.lib.selector

# METADATA
# description: The apiVersions that built-in workloads have, or had.
built_in_versions := {
	"apps/v1", "apps/v1beta1", "apps/v1beta2", "batch/v1", "batch/v1beta1",
	"extensions/v1beta1", "v1",
}

# METADATA
# description: The path of the pod template in each built-in kind of workload.
templates := {
	"CronJob": ["spec", "jobTemplate", "spec", "template"],
	"DaemonSet": ["spec", "template"],
	"Deployment": ["spec", "template"],
	"Job": ["spec", "template"],
	"Pod": [],
	"ReplicaSet": ["spec", "template"],
	"ReplicationController": ["spec", "template"],
	"StatefulSet": ["spec", "template"],
}

# METADATA
# description: |
#   The pod of a workload, as {object, kind, labels, spec}. Undefined for any other object. For a mapped resource,
#   kind is that of the workload that its pods behave as.
pod(obj) := {
	"object": obj,
	"kind": obj.kind,
	"labels": object.get(template, ["metadata", "labels"], {}),
	"spec": template.spec,
} if {
	obj.apiVersion in built_in_versions
	template := object.get(obj, templates[obj.kind], {})
} else := mapped.pod(obj)

# METADATA
# description: Turns a path within the pod spec into the path within the workload.
path(subject, steps) := mapped.path(subject, steps) if {
	subject.mapping
} else := array.flatten([templates[subject.kind], "spec", steps])

# METADATA
# description: An object's name.
name(obj) := object.get(obj, ["metadata", "name"], object.get(obj, ["metadata", "generateName"], ""))

# METADATA
# description: An object's namespace.
namespace(obj) := object.get(obj, ["metadata", "namespace"], "default")

# METADATA
# description: An object as Kind/name.
ref(obj) := sprintf("%s/%s", [obj.kind, name(obj)])

# METADATA
# description: The reference to an object's controller, which anyone can write. Undefined if it has none.
controller_reference(obj) := [owner | some owner in obj.metadata.ownerReferences; owner.controller == true][0]

# METADATA
# description: The kind of the controller that an object names. Undefined if it names none.
controller(obj) := controller_reference(obj).kind

# METADATA
# description: Holds if a workload of the first kind makes objects of the second. A mapped one may make any built-in.
# scope: document
makes(owner, kind) if owner in _makers[kind]

makes(owner, kind) if {
	templates[kind]
	not templates[owner]
	is_kind(owner)
}

_makers := {
	"Job": {"CronJob"},
	"Pod": {"DaemonSet", "Job", "ReplicaSet", "ReplicationController", "StatefulSet"},
	"ReplicaSet": {"Deployment"},
}

# METADATA
# description: Holds if workloads are of this kind.
# scope: document
is_kind(kind) if templates[kind]

is_kind(kind) if {
	some kinds in mappings.custom
	kinds[kind]
}

# METADATA
# description: Holds for the pod of a Job, of a hook or of a test, which runs and then ends.
# scope: document
transient(subject) if subject.kind in {"Job", "CronJob"}

transient(subject) if {
	subject.kind == "Pod"
	subject.spec.restartPolicy in {"Never", "OnFailure"}
}

transient(subject) if {
	subject.kind == "Pod"
	subject.object.metadata.annotations["helm.sh/hook"]
}

# METADATA
# description: The events at which Helm runs a pod's object as a hook. It is empty for any other object.
hook_events(subject) := {lower(trim_space(event)) |
	some event in split(subject.object.metadata.annotations["helm.sh/hook"], ",")
}

# METADATA
# description: Holds for a pod of `helm test`.
is_test(subject) if _runs_only_at(subject, {"test", "test-failure", "test-success"})

# METADATA
# description: Holds for a hook that runs only while the rest of its release is absent.
runs_alone(subject) if _runs_only_at(subject, {"post-delete", "pre-install"})

_runs_only_at(subject, wanted) if {
	events := hook_events(subject)
	count(events) > 0
	count(events - wanted) == 0
}

# METADATA
# description: How many pods a Job or a CronJob runs at once.
parallelism(subject) := min([most, object.get(job, "completions", most)]) if {
	subject.object.kind in {"CronJob", "Job"}
	job := object.get(subject.object.spec, ["jobTemplate", "spec"], subject.object.spec)
	most := object.get(job, "parallelism", 1)
}

# METADATA
# description: How many pods the workload itself asks for. Undefined for a DaemonSet and where a mapping does not say.
replicas(subject) := mapped.replicas(subject) if {
	subject.mapping
	subject.kind != "DaemonSet"
} else := object.get(subject.object, ["spec", "replicas"], 1) if {
	not subject.mapping
	subject.kind in {"Deployment", "ReplicaSet", "ReplicationController", "StatefulSet"}
} else := 1 if {
	subject.kind == "Pod"
}

# METADATA
# description: Holds if the workload asks for no pods.
stopped(subject) if replicas(subject) == 0

_job_name_keys := {"batch.kubernetes.io/job-name", "job-name"}

_job_keys := {
	"batch.kubernetes.io/controller-uid", "batch.kubernetes.io/job-completion-index",
	"batch.kubernetes.io/job-name", "controller-uid", "job-name",
}

# METADATA
# description: The labels that each controller adds to its pods.
generated_keys := {
	"CronJob": _job_keys,
	"DaemonSet": {"controller-revision-hash", "pod-template-generation"},
	"Deployment": {"pod-template-hash"},
	"Job": _job_keys,
	"StatefulSet": {"apps.kubernetes.io/pod-index", "controller-revision-hash", "statefulset.kubernetes.io/pod-name"},
}

# METADATA
# description: The labels that the API server copies from a node to the pods that are bound to it.
topology_keys := {"topology.kubernetes.io/region", "topology.kubernetes.io/zone"}

# METADATA
# description: The labels that any controller adds, or the API server.
all_generated_keys := {key | key := generated_keys[_][_]} | topology_keys

# METADATA
# description: The keys of the pod's labels whose values are not known until it is created.
unknown_keys(subject) := (_job_keys - _job_name_keys) - object.keys(subject.labels) if {
	subject.kind == "Job"
	_own_name(subject)
} else := keys - object.keys(subject.labels) if {
	keys := object.get(generated_keys, subject.kind, set()) | {key | some key in subject.mapping.variableLabels}
}

# METADATA
# description: The pod's labels with those that its controller adds. An unknown value is written <Kind/name>.
labels(subject) := object.union_n([_unknown_labels(subject), names, subject.labels]) if {
	subject.kind == "Job"
	job := _own_name(subject)
	names := {key: job | some key in _job_name_keys}
} else := object.union(_unknown_labels(subject), subject.labels)

_unknown_labels(subject) := {key: sprintf("<%s>", [ref(subject.object)]) | some key in unknown_keys(subject)}

# METADATA
# description: The pod's labels once it is bound. A zone or region that its nodeSelector leaves open is written <node>.
bound_labels(subject) := object.union_n([_any_node, labels(subject), _selected_topology(subject)])

_any_node := {"topology.kubernetes.io/region": "<node>", "topology.kubernetes.io/zone": "<node>"}

_selected_topology(subject) := {key: subject.spec.nodeSelector[key] | some key in topology_keys}

# METADATA
# description: Holds if a label's value depends on the node that the pod is bound to.
from_node(key, subject) if {
	key in topology_keys
	not subject.spec.nodeSelector[key]
}

# The name that the controller derives labels from. An operator may give its workload any.
_own_name(subject) := subject.object.metadata.name if not subject.mapping

# METADATA
# description: Holds if a label selector matches the pod for certain.
selected(wanted, subject) if {
	not wanted.matchExpressions
	object.subset(subject.labels, wanted.matchLabels)
} else if {
	selector.matches(wanted, bound_labels(subject))
}

# METADATA
# description: Holds if a label selector matches the pod, or could once Kubernetes has labelled it.
maybe_selected(wanted, subject) if {
	selected(wanted, subject)
} else if {
	open := [requirement | some requirement in selector.requirements(wanted); not _may_be_met_later(requirement, subject)]
	selector.met(open, bound_labels(subject))
}

_may_be_met_later(requirement, subject) if from_node(requirement.key, subject)

_may_be_met_later(requirement, subject) if {
	requirement.operator == "In"
	requirement.key in unknown_keys(subject)
	not startswith(requirement.values[0], "<")
	not _names_other_pods(requirement, subject)
}

_names_other_pods(requirement, subject) if {
	requirement.key == "statefulset.kubernetes.io/pod-name"
	own := _own_name(subject)
	every value in requirement.values {
		regex.replace(value, `-\d+$`, "-") != sprintf("%s-", [own])
	}
}
