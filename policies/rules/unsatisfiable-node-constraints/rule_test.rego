package rules["unsatisfiable-node-constraints_test"]

import data.build
import data.rules["unsatisfiable-node-constraints"] as rule

_found(obj) := violations if {
	violations := rule.violation with input as build.review(obj)
}

_on_pool(pool, terms) := object.union({"nodeSelector": {"pool": pool}}, build.node_affinity(terms))

_db := build.expression("pool", "In", ["db"])

test_selector_against_affinity if {
	_found(build.web(_on_pool("general", [[_db]]))) == {{
		"msg": "no node can have pool=general,pool=db",
		"details": {
			"path": concat(".", [
				"spec.template.spec.affinity.nodeAffinity",
				"requiredDuringSchedulingIgnoredDuringExecution.nodeSelectorTerms",
			]),
			"fix": "",
		},
	}}
}

test_one_possible_term_suffices if {
	count(_found(build.web(_on_pool("general", [[_db], [{"key": "disk", "operator": "Exists"}]])))) == 0
}

test_an_empty_term_matches_no_node if count(_found(build.web(build.node_affinity([[]])))) == 1

test_no_integer_lies_between_neighbours if {
	term := [build.expression("cores", "Gt", ["4"]), build.expression("cores", "Lt", ["5"])]
	build.messages(_found(build.web(build.node_affinity([term])))) == {"no node can have cores>4,cores<5"}
}

test_every_kind_is_reviewed[kind] if {
	some kind in {"CronJob", "DaemonSet", "Job", "Pod", "ReplicaSet", "ReplicationController", "StatefulSet"}
	count(_found(build.workload(kind, "web", _on_pool("general", [[_db]])))) == 1
}

test_an_object_cannot_excuse_itself[name] if {
	some name, metadata in {
		"owned": {"ownerReferences": [{"kind": "Operator", "controller": true}]},
		"deleted": {"deletionTimestamp": "2026-01-01T00:00:00Z"},
	}
	count(_found(build.with_metadata(build.web(_on_pool("general", [[_db]])), metadata))) == 1
}
