package rules["pdb-blocks-drain_test"]

import data.build
import data.rules["pdb-blocks-drain"] as rule

_found(obj, others) := violations if {
	violations := rule.violation with input as build.review(obj) with data.inventory as build.inventory(others)
}

_web(replicas) := build.with_spec(build.web({}), {"replicas": replicas})

_pdb(spec) := build.pdb("web", "web", spec)

test_min_available_equals_replicas if {
	_found(_pdb({"minAvailable": 2}), [_web(2)]) == {{
		"msg": "minAvailable 2 of 2 allows no pod of Deployment/web to be evicted",
		"details": {"path": "spec.minAvailable", "fix": ""},
	}}
}

test_pdbs_for_three_replicas[name] if {
	some name, [spec, findings] in {
		"two of three": [{"minAvailable": 2}, 0],
		"66% is two": [{"minAvailable": "66%"}, 0],
		"67% rounds up to three": [{"minAvailable": "67%"}, 1],
		"all": [{"minAvailable": "100%"}, 1],
		"none needed": [{"minAvailable": 0}, 0],
		"none unavailable": [{"maxUnavailable": 0}, 1],
		"0% unavailable": [{"maxUnavailable": "0%"}, 1],
		"1% rounds up to one": [{"maxUnavailable": "1%"}, 0],
		"neither field": [{}, 1],
	}
	count(_found(_pdb(spec), [_web(3)])) == findings
}

test_replicas_are_summed if {
	count(_found(_pdb({"minAvailable": 2}), [_web(2), build.labelled("Deployment", "canary", {"app": "web"}, {})])) == 0
}

test_owned_pods_are_not_counted_twice if {
	owned := build.owned(build.labelled("ReplicaSet", "web-1", {"app": "web"}, {}), "Deployment", "web")
	count(_found(_pdb({"minAvailable": 1}), [_web(1), owned])) == 1
}

test_an_autoscaler_owns_the_count if {
	count(_found(_pdb({"minAvailable": 1}), [_web(1), build.autoscaler(2, 5)])) == 0
	count(_found(_pdb({"minAvailable": 2}), [_web(5), build.autoscaler(2, 5)])) == 1
}

test_nothing_to_evict if {
	count(_found(_pdb({"maxUnavailable": 0}), [_web(0)])) == 0
	count(_found(_pdb({"maxUnavailable": 0}), [build.workload("DaemonSet", "web", {})])) == 0
}

test_two_pdbs_cover_one_pod if {
	others := [_web(3), build.pdb("all", "web", {"maxUnavailable": 1})]
	build.messages(_found(_pdb({"maxUnavailable": 1}), others)) == {concat(" ", [
		"the pods of Deployment/web are also covered by PodDisruptionBudget/all,",
		"and a pod with more than one PodDisruptionBudget cannot be evicted",
	])}
}

test_the_old_copy_is_no_second_pdb if {
	count(_found(_pdb({"maxUnavailable": 1}), [_web(3), _pdb({"maxUnavailable": 2})])) == 0
}

_bare(name) := build.labelled("Pod", name, {"app": "web"}, {})

test_pdbs_for_two_bare_pods[name] if {
	some name, [spec, findings] in {
		"a number available": [{"minAvailable": 1}, 0],
		"a share available": [{"minAvailable": "50%"}, 1],
		"a share that is all": [{"minAvailable": "90%"}, 1],
		"all": [{"minAvailable": "100%"}, 1],
		"one unavailable": [{"maxUnavailable": 1}, 1],
		"none unavailable": [{"maxUnavailable": 0}, 1],
	}
	count(_found(_pdb(spec), [_bare("a"), _bare("b")])) == findings
}

test_a_bare_pod_is_harmless_beside_a_controller_or_if_it_ends if {
	pdb := _pdb({"maxUnavailable": 1})
	count(_found(pdb, [_bare("a"), _web(2)])) == 0
	owned := build.owned(_bare("b"), "ReplicaSet", "web-1")
	count(_found(pdb, [_bare("a"), owned])) == 0
	count(_found(pdb, [build.with_spec(_bare("a"), {"restartPolicy": "Never"})])) == 0
}

test_pdbs_for_named_pods_of_three[name] if {
	web := build.with_spec(build.workload("StatefulSet", "web", {}), {"replicas": 3})
	some name, [pods, spec, findings] in {
		"one of one": [["web-0"], {"minAvailable": 1}, 1],
		"one of two": [["web-0", "web-1"], {"minAvailable": 1}, 0],
		"the second does not exist": [["web-0", "web-3"], {"minAvailable": 1}, 1],
		"the others count as unavailable": [["web-0"], {"maxUnavailable": 1}, 1],
		"all by name": [["web-0", "web-1", "web-2"], {"maxUnavailable": 1}, 0],
		"none unavailable": [["web-0"], {"maxUnavailable": 0}, 1],
		"another set's pod": [["zk-0"], {"minAvailable": 1}, 0],
	}
	named := {"selector": {"matchExpressions": [build.expression("statefulset.kubernetes.io/pod-name", "In", pods)]}}
	count(_found(_pdb(object.union(spec, named)), [web])) == findings
}

test_a_daemonset_among_the_pods_has_no_replicas_to_count_by if {
	both := [_web(3), build.labelled("DaemonSet", "agent", {"app": "web"}, {})]
	build.messages(_found(_pdb({"maxUnavailable": 1}), both)) == {concat(" ", [
		"maxUnavailable 1 needs replicas to count by, which DaemonSet/agent does not have,",
		"so no pod of Deployment/web can be evicted",
	])}
	count(_found(_pdb({"minAvailable": "50%"}), both)) == 1
	count(_found(_pdb({"minAvailable": 2}), both)) == 0
}

test_a_rollout_that_runs_the_template_owns_the_count if {
	spec := {"replicas": 3, "workloadRef": {"kind": "Deployment", "name": "web"}}
	rollout := build.resource("argoproj.io/v1alpha1", "Rollout", "web", spec)
	count(_found(_pdb({"minAvailable": 1}), [_web(1), rollout])) == 0
	count(_found(_pdb({"maxUnavailable": 0}), [_web(0), rollout])) == 1
}

test_a_workload_whose_owner_is_missing_counts_for_itself[kind] if {
	some kind in ["Deployment", "ReplicaSet"]
	orphan := build.owned(build.workload(kind, "web", {}), "Deployment", "nobody")
	count(_found(_pdb({"minAvailable": 1}), [orphan])) == 1
}

test_an_autoscaler_leaves_zero_alone_unless_it_set_it if {
	pdb := _pdb({"minAvailable": 1})
	count(_found(pdb, [_web(0), build.autoscaler(1, 5)])) == 0
	status := {"status": {"conditions": [{"type": "ScaledToZero", "status": "True"}]}}
	count(_found(pdb, [_web(0), object.union(build.autoscaler(0, 5), status)])) == 1
}

test_keda_against_a_minimum_of_two[name] if {
	some name, [replicas, spec, annotations, findings] in {
		"its default minimum": [5, {}, {}, 1],
		"its minimum": [1, {"minReplicaCount": 3}, {}, 0],
		"it scales up from zero": [0, {"minReplicaCount": 2}, {}, 1],
		"idle at none": [1, {"minReplicaCount": 3, "idleReplicaCount": 0}, {}, 0],
		"idle at one": [5, {"minReplicaCount": 3, "idleReplicaCount": 1}, {}, 1],
		"held at two": [5, {"minReplicaCount": 3}, {"autoscaling.keda.sh/paused-replicas": "2"}, 1],
		"held at none": [2, {}, {"autoscaling.keda.sh/paused-replicas": "0"}, 0],
		"paused": [2, {"minReplicaCount": 3}, {"autoscaling.keda.sh/paused": "true"}, 1],
		"not paused": [2, {"minReplicaCount": 3}, {"autoscaling.keda.sh/paused": "false"}, 0],
		"another kind": [2, {"minReplicaCount": 3, "scaleTargetRef": {"kind": "StatefulSet"}}, {}, 1],
	}
	count(_found(_pdb({"minAvailable": 2}), [_web(replicas), build.scaled_object(spec, annotations)])) == findings
}

_in_zone(name, zone, spec) := build.pdb(name, "web", object.union(
	{"selector": {"matchLabels": {"topology.kubernetes.io/zone": zone}}},
	spec,
))

test_pdbs_by_zone if {
	a := _in_zone("a", "a", {"minAvailable": 1})
	count(_found(a, [_web(6), _in_zone("b", "b", {"minAvailable": 1})])) == 0
	build.paths(_found(a, [_web(6), _pdb({"maxUnavailable": 1})])) == {"spec.selector"}
	pinned := build.web({"nodeSelector": {"topology.kubernetes.io/zone": "a"}})
	build.paths(_found(a, [pinned])) == {"spec.minAvailable"}
}
