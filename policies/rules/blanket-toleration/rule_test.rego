package rules["blanket-toleration_test"]

import data.build
import data.rules["blanket-toleration"] as rule

_found(obj) := violations if {
	violations := rule.violation with input as build.review(obj)
}

_tolerating(kind, toleration) := build.workload(kind, "web", {"tolerations": [toleration]})

test_everything if {
	_found(_tolerating("Deployment", {"operator": "Exists"})) == {{
		"msg": "operator Exists without a key tolerates every taint, so the pod can be placed on a cordoned node",
		"details": {"path": "spec.template.spec.tolerations[0]", "fix": ""},
	}}
}

test_a_cordon_is_a_no_schedule_taint if {
	count(_found(_tolerating("Job", {"operator": "Exists", "effect": "NoSchedule"}))) == 1
	count(_found(_tolerating("Job", {"operator": "Exists", "effect": "NoExecute"}))) == 0
}

test_a_key_bounds_it if count(_found(_tolerating("Deployment", {"key": "spot", "operator": "Exists"}))) == 0

test_a_daemonset_may if count(_found(_tolerating("DaemonSet", {"operator": "Exists"}))) == 0
