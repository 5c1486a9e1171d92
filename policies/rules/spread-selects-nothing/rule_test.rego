package rules["spread-selects-nothing_test"]

import data.build
import data.rules["spread-selects-nothing"] as rule

_found(obj) := violations if {
	violations := rule.violation with input as build.review(obj)
}

_spread(kind, fields) := build.workload(kind, "web", {"topologySpreadConstraints": [object.union(
	{"topologyKey": "rack"},
	fields,
)]})

test_no_selector if {
	_found(_spread("Deployment", {})) == {{
		"msg": "the spread constraint over rack has no labelSelector, so it counts no pods and spreads nothing",
		"details": {"path": "spec.template.spec.topologySpreadConstraints[0].labelSelector", "fix": ""},
	}}
}

test_an_empty_selector[name] if {
	some name, empty in {"bare": {}, "labels": {"matchLabels": {}}, "expressions": {"matchExpressions": []}}
	count(_found(_spread("Deployment", {"labelSelector": empty}))) == 1
}

test_match_label_keys_fill_it_if_the_pod_has_them if {
	count(_found(_spread("Deployment", {"labelSelector": {}, "matchLabelKeys": ["app"]}))) == 0
	count(_found(_spread("Deployment", {"labelSelector": {}, "matchLabelKeys": ["tier"]}))) == 1
}

test_only_a_deployment_adds_the_template_hash if {
	fields := {"labelSelector": {}, "matchLabelKeys": ["pod-template-hash"]}
	count(_found(_spread("Deployment", fields))) == 0
	count(_found(_spread("StatefulSet", fields))) == 1
}

test_a_selector_counts_pods if count(_found(_spread("Deployment", build.term("web")))) == 0
