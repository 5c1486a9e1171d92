package rules["unsatisfiable-spread_test"]

import data.build
import data.rules["unsatisfiable-spread"] as rule

_found(obj, others) := violations if {
	violations := rule.violation with input as build.review(obj) with data.inventory as build.inventory(others)
}

_zone := "topology.kubernetes.io/zone"

_term := object.union(build.term("web"), {"topologyKey": _zone})

_zones(values) := build.node_affinity([[build.expression(_zone, "In", values)]])

_web(replicas, spec, fields) := build.with_spec(
	build.web(object.union(spec, {"topologySpreadConstraints": [object.union_n([
		_term,
		{"maxSkew": 1, "minDomains": 3, "whenUnsatisfiable": "DoNotSchedule"},
		fields,
	])]})),
	{"replicas": replicas},
)

test_two_zones_of_three if {
	_found(_web(3, _zones(["a", "b"]), {}), []) == {{
		"msg": concat(" ", [
			"minDomains is 3, but the pod may use only topology.kubernetes.io/zone in (a, b),",
			"so only 2 of 3 replicas can be scheduled",
		]),
		"details": {"path": "spec.template.spec.topologySpreadConstraints[0].minDomains", "fix": ""},
	}}
}

test_each_domain_takes_max_skew if {
	count(_found(_web(4, _zones(["a", "b"]), {"maxSkew": 2}), [])) == 0
	count(_found(_web(5, _zones(["a", "b"]), {"maxSkew": 2}), [])) == 1
	count(_found(_web(2, _zones(["a", "b"]), {}), [build.autoscaler(2, 5)])) == 1
}

test_every_term_adds_its_domains if {
	listed := build.node_affinity([[build.expression(_zone, "In", ["a", "b"])], [build.expression(_zone, "In", ["c"])]])
	count(_found(_web(9, listed, {}), [])) == 0
	open := build.node_affinity([[build.expression(_zone, "In", ["a"])], [build.expression("pool", "In", ["x"])]])
	count(_found(_web(9, open, {}), [])) == 0
}

test_other_pods_may_fill_the_domains_that_still_count if {
	web := _web(3, _zones(["a"]), {"nodeAffinityPolicy": "Ignore"})
	count(_found(web, [])) == 1
	count(_found(web, [build.labelled("Deployment", "other", {"app": "web"}, {})])) == 0
}

test_pod_affinity_allows_one_domain if count(_found(_web(2, build.required("podAffinity", [_term]), {}), [])) == 1

test_anti_affinity_needs_a_domain_for_each if {
	web := build.web(object.union(_zones(["a", "b"]), build.required("podAntiAffinity", [_term])))
	count(_found(build.with_spec(web, {"replicas": 2}), [])) == 0
	count(_found(build.with_spec(web, {"replicas": 3}), [])) == 1
}
