package rules["spread-counts-old-revision_test"]

import data.build
import data.rules["spread-counts-old-revision"] as rule

_found(obj, others) := violations if {
	violations := rule.violation with input as build.review(obj) with data.inventory as build.inventory(others)
}

_web(term, spec) := build.with_spec(
	build.web({"topologySpreadConstraints": [term]}),
	object.union({"replicas": 2}, spec),
)

test_no_key_for_the_revision if {
	_found(_web(build.term("web"), {}), []) == {{
		"msg": "the spread over kubernetes.io/hostname counts the old pods too, so an update can leave the new ones uneven",
		"details": {"path": "spec.template.spec.topologySpreadConstraints[0].matchLabelKeys", "fix": ""},
	}}
}

test_no_old_pod_counts[name] if {
	some name, web in {
		"the hash": _web(object.union(build.term("web"), {"matchLabelKeys": ["pod-template-hash"]}), {}),
		"recreate": _web(build.term("web"), {"strategy": {"type": "Recreate"}}),
		"one replica": _web(build.term("web"), {"replicas": 1}),
		"other pods": _web(build.term("db"), {}),
	}
	count(_found(web, [])) == 0
}
