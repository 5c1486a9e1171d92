package rules["pdb-selects-nothing_test"]

import data.build
import data.rules["pdb-selects-nothing"] as rule

_found(obj, others) := violations if {
	violations := rule.violation with input as build.review(obj) with data.inventory as build.inventory(others)
}

_selecting(api_version, spec) := build.resource(api_version, "PodDisruptionBudget", "web", spec)

test_a_typo if {
	_found(build.pdb("web", "webb", {}), [build.web({})]) == {{
		"msg": "selector app=webb matches no pod of the input in namespace default",
		"details": {"path": "spec.selector", "fix": "", "unmatched": [build.expression("app", "In", ["webb"])]},
	}}
}

test_the_right_label if count(_found(build.pdb("web", "web", {}), [build.web({})])) == 0

test_another_namespace_is_out_of_reach if {
	count(_found(build.pdb("web", "web", {}), [build.with_metadata(build.web({}), {"namespace": "other"})])) == 1
}

test_no_selector_matches_none if count(_found(_selecting("policy/v1", {}), [build.web({})])) == 1

test_an_empty_selector_matches_all_only_in_v1 if {
	count(_found(_selecting("policy/v1", {"selector": {}}), [build.web({})])) == 0
	count(_found(_selecting("policy/v1beta1", {"selector": {}}), [build.web({})])) == 1
}

test_an_operators_workload_has_pods if {
	owned := build.with_metadata(build.web({}), {"ownerReferences": [{"kind": "Operator", "controller": true}]})
	count(_found(build.pdb("web", "web", {}), [owned])) == 0
}

test_pods_get_the_zone_and_region_of_their_node[name] if {
	some name, [key, node_selector, findings] in {
		"zone": ["topology.kubernetes.io/zone", {}, 0],
		"region": ["topology.kubernetes.io/region", {}, 0],
		"the selected zone": ["topology.kubernetes.io/zone", {"topology.kubernetes.io/zone": "a"}, 0],
		"another zone": ["topology.kubernetes.io/zone", {"topology.kubernetes.io/zone": "b"}, 1],
		"no other label is copied": ["kubernetes.io/hostname", {}, 1],
	}
	pdb := build.pdb("web", "web", {"selector": {"matchLabels": {key: "a"}}})
	count(_found(pdb, [build.web({"nodeSelector": node_selector})])) == findings
}
