package rules["contradictory-pod-affinity_test"]

import data.build
import data.rules["contradictory-pod-affinity"] as rule

_found(obj) := _found_among(obj, [])

_found_among(obj, others) := violations if {
	violations := rule.violation with input as build.review(obj) with data.inventory as build.inventory(others)
}

_both(near, apart) := build.web(object.union(
	build.required("podAffinity", [near]),
	build.required("podAntiAffinity", [apart]),
))

_db(changes) := object.union(build.term("db"), changes)

_by_zone := _db({"topologyKey": "topology.kubernetes.io/zone"})

test_the_same_term_twice if {
	build.messages(_found(_both(_db({}), _db({})))) == {concat(" ", [
		"pod affinity requires a pod with app=db on the same kubernetes.io/hostname,",
		"and anti-affinity forbids app=db on the same kubernetes.io/hostname",
	])}
}

test_same_zone_but_another_host_is_possible if count(_found(_both(_by_zone, _db({})))) == 0

test_same_host_but_another_zone_is_not if count(_found(_both(_db({}), _by_zone))) == 1

test_only_a_wider_anti_affinity_excludes if {
	primary := _db({"labelSelector": {"matchLabels": {"role": "primary"}}})
	count(_found(_both(primary, _db({})))) == 1
	count(_found(_both(_db({}), primary))) == 0
}

test_namespaces_are_compared if {
	count(_found(_both(_db({"namespaces": ["data"]}), _db({})))) == 0
	count(_found(_both(_db({"namespaces": ["data"]}), _db({"namespaceSelector": {}})))) == 1
	count(_found(_both(_db({"namespaceSelector": {}}), _db({"namespaces": ["data"]})))) == 0
}

test_the_first_pod_may_be_its_own_target if {
	own := _both(build.term("web"), build.term("web"))
	count(_found(own)) == 0
	count(_found(build.with_spec(own, {"replicas": 2}))) == 1
}

test_match_and_mismatch_keys_do_not_overlap if {
	any_app := {
		"topologyKey": "kubernetes.io/hostname",
		"labelSelector": {"matchExpressions": [{"key": "app", "operator": "Exists"}]},
	}
	tenant := _both(
		object.union(any_app, {"matchLabelKeys": ["app"]}),
		object.union(any_app, {"mismatchLabelKeys": ["app"]}),
	)
	count(_found(build.with_spec(tenant, {"replicas": 2}))) == 0
}

test_a_preference_excludes_nothing if {
	spec := object.union(build.required("podAffinity", [_db({})]), build.preferred("podAntiAffinity", _db({})))
	count(_found(build.web(spec))) == 0
}

test_an_autoscaler_owns_the_count if {
	own := _both(build.term("web"), build.term("web"))
	count(_found_among(own, [build.autoscaler(3, 5)])) == 1
	count(_found_among(build.with_spec(own, {"replicas": 2}), [build.autoscaler(1, 1)])) == 0
}

test_a_job_runs_no_more_pods_than_it_has_completions[name] if {
	pod := _both(build.term("web"), build.term("web")).spec.template.spec
	some name, [spec, findings] in {
		"one completion": [{"parallelism": 3, "completions": 1}, 0],
		"one at a time": [{"parallelism": 1, "completions": 3}, 0],
		"two at a time": [{"parallelism": 3, "completions": 2}, 1],
		"a work queue": [{"parallelism": 3}, 1],
	}
	count(_found(build.with_spec(build.workload("Job", "web", pod), spec))) == findings
	count(_found(build.with_spec(build.workload("CronJob", "web", pod), {"jobTemplate": {"spec": spec}}))) == findings
}

_follower(term) := build.web(build.required("podAffinity", [term]))

_shy_db := build.workload("StatefulSet", "db", build.required("podAntiAffinity", [build.term("web")]))

test_the_target_forbids_the_pod if {
	build.messages(_found_among(_follower(_db({})), [_shy_db])) == {concat(" ", [
		"pod affinity requires a pod with app=db on the same kubernetes.io/hostname,",
		"and the anti-affinity of StatefulSet/db forbids that",
	])}
}

test_a_target_that_forbids_the_pod_may_leave_a_way[name] if {
	some name, [term, others] in {
		"another host of the zone": [_by_zone, []],
		"another target": [_db({}), [build.labelled("Deployment", "replica", {"app": "db"}, {})]],
		"another namespace": [_db({"namespaceSelector": {}}), []],
	}
	count(_found_among(_follower(term), array.concat([_shy_db], others))) == 0
}
