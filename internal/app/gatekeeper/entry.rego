# The rule itself is the first of this template's libs. This module decides what the rule skips, applies the
# constraint's waivers, and words each finding for someone who sees nothing but the message.
package podfit

import data.lib.podfit.rule

violation contains {"msg": _message(found), "details": _details(found)} if {
	not _waived
	some found in _found
	not found in _found_before
}

_found contains found if {
	some found in rule.violation with input.parameters as _parameters with input.review.podfit as _podfit_input
}

# A Pod cannot be fixed in place, and an old revision must still scale down. So an update gets only new findings.
_found_before contains found if {
	input.review.operation == "UPDATE"
	_cannot_be_fixed
	old := input.review.oldObject
	some found in rule.violation with input.parameters as _parameters
		with input.review.podfit as _podfit_input
		with input.review.object as old
}

_cannot_be_fixed if _kind == "Pod"

_cannot_be_fixed if _controller(input.review.oldObject)

_parameters := object.remove(input.parameters, ["podfitWaivers"])

_podfit_input := {"madeBy": _made_by, "passOver": _pass_over}

default _pass_over := false

_pass_over if _metadata.deletionTimestamp

_pass_over if {
	_made_by != ""
	not _opt_in
}

default _made_by := ""

_made_by := _owner.kind

# Anyone can write an owner reference, so it counts only if Kubernetes sent the object.
_owner := _controller(input.review.object) if _from_kubernetes

_controller(obj) := [owner |
	some owner in obj.metadata.ownerReferences
	owner.controller == true
	_makes[[owner.apiVersion, owner.kind]] == _kind
][0]

_makes := {
	["apps/v1", "DaemonSet"]: "Pod",
	["apps/v1", "Deployment"]: "ReplicaSet",
	["apps/v1", "ReplicaSet"]: "Pod",
	["apps/v1", "StatefulSet"]: "Pod",
	["batch/v1", "CronJob"]: "Job",
	["batch/v1", "Job"]: "Pod",
	["v1", "ReplicationController"]: "Pod",
}

_from_kubernetes if input.review.userInfo.username == "system:kube-controller-manager"

_from_kubernetes if {
	some name in ["cronjob", "daemon-set", "deployment", "job", "replicaset", "replication", "statefulset"]
	input.review.userInfo.username == sprintf("system:serviceaccount:kube-system:%s-controller", [name])
}

# Some clusters run their controllers in this group, whose members could also delete the constraint.
_from_kubernetes if "system:masters" in input.review.userInfo.groups

# The audit and gator know no sender.
_from_kubernetes if not input.review.userInfo.username

_kind := input.review.kind.kind

_metadata := input.review.object.metadata

default _name := ""

_name := _metadata.name if {
	_metadata.name != ""
} else := _metadata.generateName

_message(found) := regex.replace(sprintf("%s: %s. Fix: %s", [subject, trim_right(_text(found), "."), fix]), `\s+`, " ") if {
	details := _details(found)
	subject := trim_space(sprintf("%s/%s %v", [_kind, _name, object.get(details, "path", "")]))
	fix := [text | some text in [object.get(details, "fix", ""), _usual_fix]; is_string(text); text != ""][0]
}

_text(found) := found.msg if {
	is_string(found.msg)
} else := sprintf("%v", [found])

_details(found) := found.details if {
	is_object(found.details)
} else := {}

_waived if {
	some waiver in input.parameters.podfitWaivers
	some name in _names
	_like(waiver.object, concat("/", name))
	_like(object.get(waiver, "namespace", "*"), object.get(_metadata, "namespace", ""))
	not _ended(waiver)
}

_names contains [_kind, _name]

# In a manifest, an object whose name is yet to be generated goes by its prefix.
_names contains [_kind, _metadata.generateName] if startswith(_name, _metadata.generateName)

# A workload's waiver covers what Kubernetes makes from it.
_names contains [_owner.kind, _owner.name]

_names contains [_owner.kind, regex.replace(_owner.name, `[a-z0-9]{5}$`, "")] if _owner.kind == "Job"

_names contains ["Deployment", trim_suffix(_owner.name, suffix)] if {
	_owner.kind == "ReplicaSet"
	suffix := sprintf("-%s", [_metadata.labels["pod-template-hash"]])
}

_names contains ["CronJob", regex.replace(_owner.name, `-\d+$`, "")] if {
	_owner.kind == "Job"
	regex.match(`-\d+$`, _owner.name)
}

_like(pattern, text) if regex.match(sprintf(`^\Q%s\E$`, [replace(pattern, "*", `\E.*\Q`)]), text)

_ended(waiver) if time.format([time.now_ns(), "UTC", "2006-01-02"]) > waiver.until

_usual_fix := ""

_opt_in := false
