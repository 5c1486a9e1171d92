package rules["required-placement_test"]

import data.build
import data.rules["required-placement"] as rule

_found(obj, parameters) := violations if {
	violations := rule.violation with input as build.configured(obj, parameters)
}

_placement := {"workloads": ["Deployment/w*"], "labels": {"pool": "db"}, "taints": ["dedicated=db:NoSchedule"]}

_parameters := {"placements": [_placement]}

_tolerant(spec) := build.web(object.union(spec, {"tolerations": [{"key": "dedicated", "value": "db"}]}))

_pool(values) := [build.expression("pool", "In", values)]

test_neither_pinned_nor_tolerant if {
	build.messages(_found(build.web({}), _parameters)) == {
		"must run on nodes with pool=db, but may be placed on others",
		"does not tolerate dedicated=db:NoSchedule, a taint of the pool that it must run on",
	}
}

test_pinned_by_selector_or_affinity if {
	count(_found(_tolerant({"nodeSelector": {"pool": "db"}}), _parameters)) == 0
	count(_found(_tolerant(build.node_affinity([_pool(["db"])])), _parameters)) == 0
}

test_another_value_or_term_is_a_way_out if {
	count(_found(_tolerant(build.node_affinity([_pool(["db", "general"])])), _parameters)) == 1
	count(_found(_tolerant(build.node_affinity([_pool(["db"]), _pool(["general"])])), _parameters)) == 1
}

test_other_workloads_are_free if {
	count(_found(build.workload("Job", "web", {}), _parameters)) == 0
	count(_found(build.web({}), {"placements": [object.union(_placement, {"namespaces": ["prod-*"]})]})) == 0
}

test_a_star_matches_every_kind if {
	count(_found(build.web({}), {"placements": [object.union(_placement, {"workloads": ["*"]})]})) == 2
}
