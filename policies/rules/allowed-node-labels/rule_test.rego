package rules["allowed-node-labels_test"]

import data.build
import data.rules["allowed-node-labels"] as rule

_found(obj, parameters) := violations if {
	violations := rule.violation with input as build.configured(obj, parameters)
}

_parameters := {"labels": ["kubernetes.io/*", "pool=db"]}

test_another_key if {
	_found(build.web({"nodeSelector": {"disk": "ssd", "kubernetes.io/os": "linux"}}), _parameters) == {{
		"msg": "the node label disk=ssd is not in the allowed list: [kubernetes.io/*, pool=db]",
		"details": {"path": "spec.template.spec.nodeSelector.disk", "fix": ""},
	}}
}

test_requirements[name] if {
	some name, [requirement, findings] in {
		"as listed": [build.expression("pool", "In", ["db"]), 0],
		"one value too many": [build.expression("pool", "In", ["db", "gpu"]), 1],
		"any value": [{"key": "pool", "operator": "Exists"}, 1],
		"any value of a free key": [{"key": "kubernetes.io/arch", "operator": "Exists"}, 0],
		"away from a value": [build.expression("pool", "NotIn", ["gpu"]), 0],
		"away from another key": [{"key": "disk", "operator": "DoesNotExist"}, 1],
	}
	count(_found(build.web(build.node_affinity([[requirement]])), _parameters)) == findings
}

test_a_pod_gets_the_selector_of_its_runtime_class[value] if {
	class := {"scheduling": {"nodeSelector": {"sandbox": "kata"}}}
	classes := {"cluster": {"node.k8s.io/v1": {"RuntimeClass": {"kata": class}}}}
	some value, findings in {"kata": 0, "other": 1}
	pod := build.workload("Pod", "web", {"runtimeClassName": "kata", "nodeSelector": {"sandbox": value}})
	count(_found(pod, {"labels": ["pool"]})) == findings with data.inventory as classes
}
