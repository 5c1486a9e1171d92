# METADATA
# description: Reads a custom resource through its mapping, to the pod that its operator would make.
package lib.mapped

import data.lib.mappings

# METADATA
# description: The pod of a mapped resource, as lib.workload has it. Undefined if the resource has no pods of its own.
pod(obj) := {"object": obj, "kind": kind, "labels": labels, "spec": spec, "mapping": mapping} if {
	mapping := _for_all_shards(obj, _mapping(obj))
	not _has(obj, mapping, "noPodsIf")
	kind := _runs_as(obj, mapping)
	kind != "None"

	labels := _labels(obj, mapping)
	own := object.filter(labels, object.get(mapping, "labels", {}))
	spec := _anti_affinity(_spread(_spec(obj, mapping), mapping, own), obj, mapping, own)
}

# METADATA
# description: A mapped resource's new pod while an update lasts. Undefined unless it then has other labels.
updating_pod(obj) := object.union(object.remove(subject, ["labels"]), {"labels": labels}) if {
	paths := _mapping(obj).updateLabelsFrom
	subject := pod(obj)
	labels := _labels(obj, object.union(subject.mapping, {"labelsFrom": paths}))
	labels != subject.labels
}

# METADATA
# description: The reference to the workload whose pod template a mapped resource runs. Undefined if it has none.
workload_ref(obj) := reference if {
	reference := _at(obj, _mapping(obj).workloadRef)
	is_object(reference)
}

# METADATA
# description: A mapped resource with a pod template in the place of its `workload_ref`.
with_template(obj, template) := json.patch(obj, [
	{"op": "remove", "path": mapping.workloadRef},
	{"op": "add", "path": array.slice(mapping.podSpec, 0, count(mapping.podSpec) - 1), "value": template},
]) if {
	mapping := _mapping(obj)
}

_mapping(obj) := json.unmarshal(mappings.custom[split(obj.apiVersion, "/")[0]][obj.kind])

# METADATA
# description: How many pods a mapped resource has at the least, in all of its shards. Undefined if it does not say.
replicas(subject) := max(counts) * _shards(subject.object, subject.mapping) if {
	counts := [
		object.get(subject.object, subject.mapping.replicas, 1),
		_setting(subject.object, subject.mapping, "minReplicas", 0),
	]
	every number in counts {
		is_number(number)
	}
}

_shards(obj, mapping) := number if {
	number := _at(obj, mapping.shards.count)
	is_number(number)
	number > 1
} else := 1

# Among several shards, their label has no one value.
_for_all_shards(obj, mapping) := object.union(object.remove(mapping, ["labels"]), varying) if {
	_shards(obj, mapping) > 1
	varying := {
		"labels": object.remove(object.get(mapping, "labels", {}), [mapping.shards.label]),
		"variableLabels": array.concat(object.get(mapping, "variableLabels", []), [mapping.shards.label]),
	}
} else := mapping

# METADATA
# description: Turns a path within a mapped pod's spec into the path within its resource.
path(subject, steps) := written if {
	written := object.get(subject.spec, array.slice(steps, 0, 4), {}).writtenAt
} else := max(moved)[1] if {
	moved := {[count(field.inPod), array.concat(field.at, array.slice(steps, count(field.inPod), count(steps)))] |
		some field in subject.mapping.fields
		array.slice(steps, 0, count(field.inPod)) == field.inPod
		_is_read_from(subject, field)
	}
	count(moved) > 0
} else := array.concat(subject.mapping.podSpec, steps) if {
	subject.mapping.podSpec
} else := ["spec"]

# A field that is absent from its own place comes from the pod spec, if there is one.
_is_read_from(subject, field) if {
	not subject.mapping.podSpec
} else if {
	_at(subject.object, field.at) != null
}

_at(obj, steps) := object.get(obj, steps, null)

_has(obj, mapping, setting) if _at(obj, mapping[setting]) != null

_runs_as(obj, mapping) := kind if {
	kind := mapping.mode.runsAs[sprintf("%v", [_at(obj, mapping.mode.path)])]
} else := mapping.runsAs

_labels(obj, mapping) := object.union_n(array.flatten([
	_expand(obj, mapping, "defaultLabels"),
	[_written_labels(obj, steps) | some steps in mapping.labelsFrom],
	_expand(obj, mapping, "labels"),
]))

_written_labels(obj, steps) := {key: sprintf("%v", [value]) |
	is_object(_at(obj, steps))
	some key, value in _at(obj, steps)
}

# A label's value has at most 63 characters, and ends in a letter or a digit.
_expand(obj, mapping, setting) := {key: trim_right(substring(strings.replace_n(names, value), 0, 63), "-._") |
	names := {
		"{name}": object.get(obj.metadata, "name", ""),
		"{namespace}": object.get(obj.metadata, "namespace", "default"),
	}
	some key, value in mapping[setting]
}

_spec(obj, mapping) := json.patch(parents, patches) if {
	base := object.union_n([spec | spec := _at(obj, mapping.podSpec); is_object(spec)])
	fields := [field | some field in mapping.fields; _at(obj, field.at) != null]
	parents := object.union_n(array.concat([{"affinity": {}} | some field in fields; count(field.inPod) > 1], [base]))
	patches := [{"op": "add", "path": field.inPod, "value": _at(obj, field.at)} | some field in fields]
}

_spread(spec, mapping, own) := object.union(spec, {"topologySpreadConstraints": constraints}) if {
	mapping.spreadOwnPodsIf
	is_array(spec.topologySpreadConstraints)
	constraints := [_with_own_pods(constraint, mapping, own) | some constraint in spec.topologySpreadConstraints]
} else := spec

_with_own_pods(constraint, mapping, own) := object.union(constraint, {"labelSelector": {"matchLabels": own}}) if {
	constraint[mapping.spreadOwnPodsIf]
} else := constraint

# The operator's own term follows the user's, so that their indexes stay true.
_anti_affinity(spec, obj, mapping, own) := object.union(spec, {"affinity": {"podAntiAffinity": {field: terms}}}) if {
	settings := mapping.antiAffinity
	_setting(obj, settings, "enabled", true) != false

	key := _setting(obj, settings, "topologyKey", "kubernetes.io/hostname")
	term := {"topologyKey": key, "labelSelector": {"matchLabels": own}}
	[field, added] := _added(_setting(obj, settings, "type", ""), term)
	terms := array.concat(
		object.get(spec, ["affinity", "podAntiAffinity", field], []),
		[object.union(added, {"writtenAt": object.get(settings, "topologyKey", ["spec"])})],
	)
} else := spec

_added(type, term) := ["requiredDuringSchedulingIgnoredDuringExecution", term] if {
	type == "required"
} else := ["preferredDuringSchedulingIgnoredDuringExecution", {"weight": 100, "podAffinityTerm": term}]

_setting(obj, settings, name, fallback) := value if {
	value := _at(obj, settings[name])
	not value in {null, ""}
} else := fallback
