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
