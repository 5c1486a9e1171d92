package rules["claim-shared-across-nodes_test"]

import data.build
import data.rules["claim-shared-across-nodes"] as rule

_found(obj, others) := violations if {
	violations := rule.violation with input as build.review(obj) with data.inventory as build.inventory(others)
}

_user(kind, name, spec) := build.workload(kind, name, object.union(build.mounts, spec))

_web := _user("Deployment", "web", {})

_claim := build.claim({})

test_a_job_beside_a_server if {
	_found(_user("Job", "backup", {}), [_web, _claim]) == {{
		"msg": "it and Deployment/web both mount the ReadWriteOnce claim data, and nothing keeps them on one node",
		"details": {"path": "spec.template.spec.volumes[0]", "fix": ""},
	}}
	count(_found(_web, [_user("Job", "backup", {}), _claim])) == 0
}

test_of_two_servers_the_second_is_reported if {
	count(_found(_web, [_user("Deployment", "api", {}), _claim])) == 1
	count(_found(_user("Deployment", "api", {}), [_web, _claim])) == 0
}

test_replicas_share_the_claim if {
	count(_found(build.with_spec(_web, {"replicas": 2}), [_claim])) == 1
	count(_found(_web, [_claim, build.autoscaler(1, 3)])) == 1
	count(_found(build.with_spec(_user("Job", "j", {}), {"parallelism": 2}), [_claim])) == 1
	count(_found(build.with_spec(_web, {"replicas": 2}), [build.claim({"accessModes": ["ReadWriteMany"]})])) == 0
}

test_only_affinity_by_node_helps if {
	by_node := _user("Job", "backup", build.required("podAffinity", [build.term("web")]))
	count(_found(by_node, [_web, _claim])) == 0
	by_zone := build.required("podAffinity", [object.union(build.term("web"), {"topologyKey": "zone"})])
	count(_found(_user("Job", "backup", by_zone), [_web, _claim])) == 1
	count(_found(by_node, [_web, build.claim({"accessModes": ["ReadWriteOncePod"]})])) == 1
	count(_found(_web, [_user("Deployment", "api", build.required("podAffinity", [build.term("web")])), _claim])) == 0
}

test_pods_that_do_not_run_together if {
	hook := build.with_metadata(_user("Job", "seed", {}), {"annotations": {"helm.sh/hook": "pre-install"}})
	count(_found(hook, [_web, _claim])) == 0
	count(_found(_user("Job", "a", {}), [_user("CronJob", "b", {}), _claim])) == 0
	count(_found(_user("Job", "a", {}), [build.with_spec(_web, {"replicas": 0}), _claim])) == 0
}

test_a_claim_template_replaces_the_volume if {
	spec := {"replicas": 3, "volumeClaimTemplates": [{"metadata": {"name": "data"}}]}
	count(_found(build.with_spec(_user("StatefulSet", "db", {}), spec), [_claim])) == 0
}
