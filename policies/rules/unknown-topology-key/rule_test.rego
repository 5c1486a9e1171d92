package rules["unknown-topology-key_test"]

import data.build
import data.rules["unknown-topology-key"] as rule

_found(obj, others) := violations if {
	violations := rule.violation with input as build.review(obj) with data.inventory as build.inventory(others)
}

_web := build.web({"topologySpreadConstraints": [{"topologyKey": "rack", "whenUnsatisfiable": "DoNotSchedule"}]})

_plain := build.node("general-1", {}, [])

test_no_node_has_the_key if {
	_found(_web, [_plain]) == {{
		"msg": "no known node has the label rack, so the spread constraint leaves the pod Pending",
		"details": {"path": "spec.template.spec.topologySpreadConstraints[0].topologyKey", "fix": ""},
	}}
}

test_anti_affinity_fails_open if {
	messages := build.messages(_found(build.web(build.required("podAntiAffinity", [{"topologyKey": "rack"}])), [_plain]))
	messages == {"no known node has the label rack, so the pod anti-affinity does nothing"}
}

test_one_node_is_enough if count(_found(_web, [_plain, build.node("general-2", {"rack": ""}, [])])) == 0

test_without_nodes_nothing_is_known if count(_found(_web, [])) == 0
