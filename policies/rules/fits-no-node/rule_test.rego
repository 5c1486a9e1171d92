package rules["fits-no-node_test"]

import data.build
import data.rules["fits-no-node"] as rule

_found(obj, others) := violations if {
	violations := rule.violation with input as build.review(obj) with data.inventory as build.inventory(others)
}

_general := build.node("general-1", {"pool": "general"}, [])

_db := build.node("db-1", {"pool": "db"}, [{"key": "dedicated", "value": "db", "effect": "NoSchedule"}])

test_no_node_has_the_label if {
	_found(build.web({"nodeSelector": {"pool": "gpu"}}), [_general, _db]) == {{
		"msg": "no known node has pool=gpu",
		"details": {"path": "spec.template.spec.nodeSelector", "fix": ""},
	}}
}

test_the_pool_is_tainted if {
	_found(build.web({"nodeSelector": {"pool": "db"}}), [_general, _db]) == {{
		"msg": "every node that it may use (db-1) has a taint that it does not tolerate: dedicated=db:NoSchedule",
		"details": {"path": "spec.template.spec.tolerations", "fix": ""},
	}}
}

test_the_taint_is_tolerated if {
	count(_found(build.web({"tolerations": [{"key": "dedicated", "operator": "Exists"}]}), [_db])) == 0
}

test_affinity_is_named if {
	web := build.web(build.node_affinity([[build.expression("pool", "NotIn", ["general", "db"])]]))
	build.messages(_found(web, [_general, _db])) == {"no known node has pool notin (general,db)"}
}

test_without_nodes_nothing_is_known if count(_found(build.web({"nodeSelector": {"pool": "gpu"}}), [])) == 0

test_only_a_daemonset_runs_on_a_cordoned_node if {
	cordoned := build.node("general-1", {}, [{"key": "node.kubernetes.io/unschedulable", "effect": "NoSchedule"}])
	count(_found(build.workload("DaemonSet", "agent", {}), [cordoned])) == 0
	count(_found(build.web({}), [cordoned])) == 1
}

test_node_name_passes_no_schedule_but_needs_its_node if {
	count(_found(build.web({"nodeName": "db-1"}), [_db])) == 0
	build.paths(_found(build.web({"nodeName": "db-2"}), [_db])) == {"spec.template.spec.nodeName"}
}

test_a_runtime_class_may_bring_tolerations if count(_found(build.web({"runtimeClassName": "gvisor"}), [_db])) == 0

_sized(name, allocatable) := object.union(build.node(name, {}, []), {"status": {"allocatable": allocatable}})

test_requests_must_fit_one_node[message] if {
	known := [_sized("a", {"cpu": "4", "memory": "4Gi"}), _sized("b", {"cpu": "1500m", "memory": "7680Mi"})]
	some message, requests in {
		"it requests 8Gi of memory, and no node that it may use has more than 7680Mi": {"memory": "8Gi"},
		"it requests 1 of example.com/gpu, and no node that it may use has more than 0": {"example.com/gpu": 1},
		"no node that it may use has room for all of 2500m of cpu and 5G of memory": {"cpu": 2.5, "memory": "5G"},
	}
	build.messages(_found(build.web({"containers": [{"resources": {"requests": requests}}]}), known)) == {message}
}
