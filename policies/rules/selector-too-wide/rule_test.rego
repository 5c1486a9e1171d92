package rules["selector-too-wide_test"]

import data.build
import data.rules["selector-too-wide"] as rule

_found(obj, others) := violations if {
	violations := rule.violation with input as build.review(obj) with data.inventory as build.inventory(others)
}

_job := build.labelled("Job", "migrate", {"app": "web"}, {})

_apart(term) := build.web(build.required("podAntiAffinity", [term]))

_service(port) := build.resource("v1", "Service", "web", {"selector": {"app": "web"}, "ports": [{"targetPort": port}]})

test_anti_affinity_selects_a_job if {
	_found(_apart(build.term("web")), [_job]) == {{
		"msg": "pod anti-affinity selector app=web also selects the pods of Job/migrate",
		"details": {
			"path": concat(".", [
				"spec.template.spec.affinity.podAntiAffinity",
				"requiredDuringSchedulingIgnoredDuringExecution[0].labelSelector",
			]),
			"fix": "",
		},
	}}
}

test_spread_selects_a_test_pod if {
	hook := {"annotations": {"helm.sh/hook": "test"}}
	pod := build.with_metadata(build.labelled("Pod", "test", {"app": "web"}, {}), hook)
	count(_found(build.web({"topologySpreadConstraints": [build.term("web")]}), [pod])) == 1
}

test_keeping_away_from_jobs_alone_is_meant if {
	count(_found(_apart(build.term("batch")), [build.workload("Job", "batch", {})])) == 0
}

test_match_label_keys_leave_the_job_out if {
	count(_found(_apart(object.union(build.term("web"), {"matchLabelKeys": ["pod-template-hash"]})), [_job])) == 0
}

test_the_label_that_jobs_are_given_leaves_them_out if {
	narrowed := {"labelSelector": {"matchExpressions": [{"key": "job-name", "operator": "DoesNotExist"}]}}
	count(_found(_apart(object.union(build.term("web"), narrowed)), [_job])) == 0
}

test_another_namespace_counts_only_if_the_term_looks_there if {
	away := build.with_metadata(_job, {"namespace": "other"})
	count(_found(_apart(build.term("web")), [away])) == 0
	count(_found(_apart(object.union(build.term("web"), {"namespaceSelector": {}})), [away])) == 1
}

test_pdb_selects_a_job if {
	messages := build.messages(_found(build.pdb("web", "web", {}), [build.web({}), _job]))
	messages == {"selector app=web selects the pods of Job/migrate as well as those of Deployment/web"}
}

test_a_service_for_a_job_alone_is_meant if count(_found(_service(80), [_job])) == 0

test_a_numbered_port_reaches_any_pod if count(_found(_service(80), [build.web({}), _job])) == 1

test_a_named_port_reaches_only_pods_that_have_it if {
	count(_found(_service("http"), [build.web({}), _job])) == 0

	serving := build.labelled("Job", "migrate", {"app": "web"}, {"containers": [{"ports": [{"name": "http"}]}]})
	count(_found(_service("http"), [build.web({}), serving])) == 1
}

test_a_named_port_of_another_protocol_is_not_reached if {
	ports := [{"name": "http", "protocol": "UDP"}]
	serving := build.labelled("Job", "migrate", {"app": "web"}, {"containers": [{"ports": ports}]})
	count(_found(_service("http"), [build.web({}), serving])) == 0
}

test_a_job_may_be_left_out_by_name[key] if {
	some key in {"job-name", "batch.kubernetes.io/job-name"}
	every name, findings in {"migrate": 0, "backup": 1} {
		narrowed := {"labelSelector": {"matchExpressions": [build.expression(key, "NotIn", [name])]}}
		count(_found(_apart(object.union(build.term("web"), narrowed)), [_job])) == findings
	}
}

test_test_pods_alone_are_minor if {
	hook := {"annotations": {"helm.sh/hook": "test"}}
	pod := build.with_metadata(build.labelled("Pod", "test", {"app": "web"}, {}), hook)
	[true] == [found.details.minor | some found in _found(_apart(build.term("web")), [pod])]
	job := build.labelled("Job", "migrate", {"app": "web"}, {})
	[] == [found.details.minor | some found in _found(_apart(build.term("web")), [pod, job])]
}
