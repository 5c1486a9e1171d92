package rules["allowed-tolerations_test"]

import data.build
import data.rules["allowed-tolerations"] as rule

_found(obj, parameters) := violations if {
	violations := rule.violation with input as build.configured(obj, parameters)
}

_parameters := {"taints": ["dedicated=db:NoSchedule", "example.com/*"]}

test_another_key if {
	_found(build.web({"tolerations": [{"key": "gpu", "operator": "Exists"}]}), _parameters) == {{
		"msg": "the toleration of gpu is not in the allowed list: [dedicated=db:NoSchedule, example.com/*]",
		"details": {"path": "spec.template.spec.tolerations[0]", "fix": ""},
	}}
}

test_tolerations[name] if {
	some name, [toleration, findings] in {
		"as listed": [{"key": "dedicated", "value": "db", "effect": "NoSchedule"}, 0],
		"another value": [{"key": "dedicated", "value": "web", "effect": "NoSchedule"}, 1],
		"every value": [{"key": "dedicated", "operator": "Exists", "effect": "NoSchedule"}, 1],
		"every effect": [{"key": "dedicated", "value": "db"}, 1],
		"every key": [{"operator": "Exists"}, 1],
		"by wildcard": [{"key": "example.com/spot", "operator": "Exists"}, 0],
		"by default": [{"key": "node.kubernetes.io/not-ready", "effect": "NoExecute", "tolerationSeconds": 300}, 0],
	}
	count(_found(build.web({"tolerations": [toleration]}), _parameters)) == findings
}

_tolerating(key) := {"tolerations": [{"key": key, "operator": "Exists", "effect": "NoSchedule"}]}

_asking(name, quantity) := {"containers": [{"resources": {"requests": {name: quantity}}}]}

test_what_kubernetes_adds_to_a_pod[name] if {
	some name, [owner, key, more, findings] in {
		"for a DaemonSet": ["DaemonSet", "node.kubernetes.io/unschedulable", {}, 0],
		"not for a ReplicaSet": ["ReplicaSet", "node.kubernetes.io/unschedulable", {}, 1],
		"no pool for a DaemonSet": ["DaemonSet", "dedicated", {}, 1],
		"on the host's network": ["DaemonSet", "node.kubernetes.io/network-unavailable", {"hostNetwork": true}, 0],
		"on the pod network": ["DaemonSet", "node.kubernetes.io/network-unavailable", {}, 1],
		"Burstable": ["Job", "node.kubernetes.io/memory-pressure", _asking("cpu", "100m"), 0],
		"BestEffort": ["Job", "node.kubernetes.io/memory-pressure", {}, 1],
		"a device": ["Job", "vendor.test/gpu", _asking("vendor.test/gpu", "1"), 0],
		"none of a device": ["Job", "vendor.test/gpu", _asking("vendor.test/gpu", "0"), 1],
	}
	pod := build.owned(build.workload("Pod", "web", object.union(_tolerating(key), more)), owner, "web")
	count(_found(pod, _parameters)) == findings
}

test_a_pod_gets_those_of_its_runtime_class[name] if {
	classes := {"cluster": {"node.k8s.io/v1": {"RuntimeClass": {"kata": {"scheduling": _tolerating("sandbox")}}}}}
	some name, [key, findings] in {"its own": ["sandbox", 0], "another": ["dedicated", 1]}
	pod := build.workload("Pod", "web", object.union(_tolerating(key), {"runtimeClassName": "kata"}))
	count(_found(pod, _parameters)) == findings with data.inventory as classes
}
