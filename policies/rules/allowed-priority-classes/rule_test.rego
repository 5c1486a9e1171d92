package rules["allowed-priority-classes_test"]

import data.build
import data.rules["allowed-priority-classes"] as rule

_found(obj, parameters) := violations if {
	violations := rule.violation with input as build.configured(obj, parameters)
}

_parameters := {"names": ["batch", "tenant-*"]}

test_another_class if {
	_found(build.web({"priorityClassName": "system-node-critical"}), _parameters) == {{
		"msg": "the PriorityClass system-node-critical is not in the allowed list: [batch, tenant-*]",
		"details": {"path": "spec.template.spec.priorityClassName", "fix": ""},
	}}
}

test_allowed_classes[name] if {
	some name in {"", "batch", "tenant-high"}
	count(_found(build.web({"priorityClassName": name}), _parameters)) == 0
}

test_a_pod_gets_the_global_default[name] if {
	some name, [kind, is_default, findings] in {
		"the default": ["Pod", true, 0],
		"another class": ["Pod", false, 1],
		"written in a template": ["Deployment", true, 1],
	}
	classes := {"cluster": {"scheduling.k8s.io/v1": {"PriorityClass": {"usual": {"globalDefault": is_default}}}}}
	obj := build.workload(kind, "web", {"priorityClassName": "usual"})
	count(_found(obj, _parameters)) == findings with data.inventory as classes
}
