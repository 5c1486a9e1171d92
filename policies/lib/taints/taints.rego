# METADATA
# description: Taints and tolerations.
package lib.taints

import data.lib.selector

# METADATA
# description: Holds if some toleration of a pod spec tolerates the taint.
tolerated(taint, spec) if {
	some toleration in spec.tolerations
	object.get(toleration, "effect", "") in {"", taint.effect}
	object.get(toleration, "key", "") in {"", taint.key}
	_accepts(object.get(toleration, "operator", ""), object.get(toleration, "value", ""), object.get(taint, "value", ""))
}

_accepts("Exists", _, _)

_accepts(operator, wanted, value) if {
	operator in {"", "Equal"}
	wanted == value
}

_accepts(operator, wanted, value) if {
	operator in {"Gt", "Lt"}
	selector.allows({"operator": operator, "values": [wanted]}, value)
}

# METADATA
# description: Writes a taint, or what a toleration tolerates, as key=value:Effect. An empty key is written *.
describe(taint) := concat("", [
	_or_star(object.get(taint, "key", "")),
	_after({"Gt": ">", "Lt": "<"}[taint.operator], object.get(taint, "value", "")),
	_after(":", object.get(taint, "effect", "")),
]) if {
	taint.operator in {"Gt", "Lt"}
} else := concat("", [
	_or_star(object.get(taint, "key", "")),
	_after("=", object.get(taint, "value", "")),
	_after(":", object.get(taint, "effect", "")),
])

_or_star(key) := "*" if {
	key == ""
} else := key

_after(sign, part) := "" if {
	part == ""
} else := sprintf("%s%v", [sign, part])

# METADATA
# description: Reads key=value:Effect. A part that is left out is empty.
parse(written) := {"key": parts[1], "value": parts[2], "effect": parts[3]} if {
	parts := regex.find_all_string_submatch_n(`^([^=:]*)=?([^:]*):?(.*)$`, written, 1)[0]
}
