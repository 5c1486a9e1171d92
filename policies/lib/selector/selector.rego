# METADATA
# description: |
#   Label selectors and node selector requirements. A requirement is {key, operator, values}.
#   A label's value is a string, or null where the label is absent.
package lib.selector

# METADATA
# description: The requirements of a label selector.
requirements(selector) := array.concat(
	equalities(object.get(selector, "matchLabels", {})),
	object.get(selector, "matchExpressions", []),
)

# METADATA
# description: The requirements of a plain map, such as a nodeSelector.
equalities(labels) := [{"key": key, "operator": "In", "values": [value]} | some key, value in labels]

# METADATA
# description: Holds if a label selector matches the labels. An empty selector matches all.
matches(selector, labels) if met(requirements(selector), labels)

# METADATA
# description: Holds if the labels meet every requirement.
met(wanted, labels) if {
	every requirement in wanted {
		allows(requirement, object.get(labels, requirement.key, null))
	}
}

# METADATA
# description: Holds if one label's value meets a requirement.
# scope: document
allows(requirement, value) if {
	requirement.operator == "In"
	value in requirement.values
}

allows(requirement, value) if {
	requirement.operator == "NotIn"
	not value in object.get(requirement, "values", [])
}

allows(requirement, value) if {
	requirement.operator == "Exists"
	value != null
}

allows(requirement, value) if {
	requirement.operator == "DoesNotExist"
	value == null
}

allows(requirement, value) if {
	requirement.operator == "Gt"
	integer(value) > integer(requirement.values[0])
}

allows(requirement, value) if {
	requirement.operator == "Lt"
	integer(value) < integer(requirement.values[0])
}

# METADATA
# description: A label value as the scheduler reads it for Gt and Lt. No label value has a sign.
integer(value) := value if {
	is_number(value)
} else := to_number(regex.replace(value, `^0+(\d)`, "$1")) if {
	is_string(value)
	regex.match(`^\d+$`, value)
}

# METADATA
# description: The keys for which no value, nor absence, meets all of the requirements.
impossible_keys(wanted) := {requirement.key |
	some requirement in wanted
	count(_solutions(wanted, requirement.key, wanted)) == 0
}

# METADATA
# description: Holds if all labels that meet the first requirements also meet the second.
implies(given, wanted) if {
	every requirement in wanted {
		every value in _solutions(given, requirement.key, array.concat(given, wanted)) {
			allows(requirement, value)
		}
	}
}

_solutions(wanted, key, mentioned) := {value |
	some value in _sample_values(key, mentioned)
	every requirement in [other | some other in wanted; other.key == key] {
		allows(requirement, value)
	}
}

# One value of each class that the requirements can tell apart. A number stands for a spelling that no list
# holds, which always exists: 7 may be written 07 or 007.
_sample_values(key, mentioned) := ({null, 0} | listed) | above if {
	listed := {value |
		some requirement in mentioned
		requirement.key == key
		some value in requirement.values
	}
	above := {(integer(requirement.values[0]) + 1) |
		some requirement in mentioned
		requirement.key == key
		requirement.operator == "Gt"
	}
}

# METADATA
# description: Writes requirements as kubectl's --selector takes them.
describe(wanted) := "{}" if {
	count(wanted) == 0
} else := concat(",", [_describe(requirement) | some requirement in wanted])

_describe(requirement) := requirement.key if {
	requirement.operator == "Exists"
} else := sprintf("!%s", [requirement.key]) if {
	requirement.operator == "DoesNotExist"
} else := sprintf("%s%s%v", [requirement.key, sign, requirement.values[0]]) if {
	sign := {"In": "=", "NotIn": "!=", "Gt": ">", "Lt": "<"}[requirement.operator]
	count(requirement.values) == 1
} else := sprintf("%s %s (%s)", [
	requirement.key,
	lower(requirement.operator),
	concat(",", object.get(requirement, "values", [])),
])
