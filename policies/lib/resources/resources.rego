# METADATA
# description: What a pod requests of its node. Amounts are in thousandths, so that sums are exact.
package lib.resources

# METADATA
# description: A Kubernetes quantity in thousandths.
milli(quantity) := round(units.parse(sprintf("%v", [quantity])) * 1000)

# METADATA
# description: What the scheduler counts for a pod spec, by resource name. Amounts of zero are left out.
requests(spec) := {name: total |
	some name in _names(spec)
	total := _request(spec, name) + milli(object.get(spec, ["overhead", name], 0))
	total > 0
}

_names(spec) := {name |
	some holder in array.flatten([[spec], object.get(spec, "containers", []), object.get(spec, "initContainers", [])])
	some field in ["requests", "limits"]
	some name, _ in holder.resources[field]
}

# The pod's own request replaces those of its containers. Its limit is the default only if no container has one.
_request(spec, name) := milli(spec.resources.requests[name]) if {
	spec.resources.requests[name]
} else := total if {
	total := _of_containers(spec, name)
	total > 0
} else := _own(spec, name)

# An init container runs beside the sidecars that started before it.
_of_containers(spec, name) := max(array.concat([running], starting)) if {
	inits := object.get(spec, "initContainers", [])
	running := sum([_own(container, name) | some container in spec.containers]) + _of_sidecars(inits, name)
	starting := [(_own(container, name) + _of_sidecars(array.slice(inits, 0, i), name)) | some i, container in inits]
}

_of_sidecars(inits, name) := sum([_own(container, name) | some container in inits; container.restartPolicy == "Always"])

# A limit is the default of its request.
_own(holder, name) := milli(object.get(holder, ["resources", "requests", name], limit)) if {
	limit := object.get(holder, ["resources", "limits", name], 0)
}

# METADATA
# description: Holds for the name of an extended resource, such as nvidia.com/gpu.
extended(name) if {
	contains(name, "/")
	not contains(name, "kubernetes.io/")
}

# METADATA
# description: Writes an amount of a resource as Kubernetes would.
describe(name, amount) := sprintf("%dm", [amount]) if {
	amount % 1000 != 0
} else := sprintf("%d%s", [round(amount / size), suffix]) if {
	name != "cpu"
	not extended(name)
	amount > 0
	[size, suffix] := max({unit | some unit in _units; amount % unit[0] == 0})
} else := sprintf("%d", [round(amount / 1000)])

_units := [[1024000, "Ki"], [1000000000, "M"], [1048576000, "Mi"], [1000000000000, "G"], [1073741824000, "Gi"]]
