package rules["node-name-pinned_test"]

import data.build
import data.rules["node-name-pinned"] as rule

_found(obj) := violations if {
	violations := rule.violation with input as build.review(obj)
}

test_a_template if {
	_found(build.workload("CronJob", "backup", {"nodeName": "worker-1"})) == {{
		"msg": "nodeName worker-1 bypasses the scheduler",
		"details": {"path": "spec.jobTemplate.spec.template.spec.nodeName", "fix": ""},
	}}
}

test_an_empty_name_pins_nothing if count(_found(build.web({"nodeName": ""}))) == 0

test_a_pod_unless_it_is_live if {
	pod := build.workload("Pod", "web", {"nodeName": "worker-1"})
	build.paths(_found(pod)) == {"spec.nodeName"}
	count(_found(object.union(pod, {"status": {"conditions": [{"type": "PodScheduled"}]}}))) == 0
}
