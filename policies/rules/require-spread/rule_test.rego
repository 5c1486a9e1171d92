package rules["require-spread_test"]

import data.build
import data.rules["require-spread"] as rule

_found(obj, parameters) := violations if {
	violations := rule.violation with input as build.configured(obj, parameters)
}

_three(spec) := build.with_spec(build.web(spec), {"replicas": 3})

test_three_replicas_without_spread if {
	_found(_three({}), {}) == {{
		"msg": "3 replicas have no anti-affinity or spread constraint over kubernetes.io/hostname",
		"details": {"path": "spec.template.spec.topologySpreadConstraints", "fix": ""},
	}}
}

test_few_replicas_are_free if {
	count(_found(build.web({}), {})) == 0
	count(_found(_three({}), {"replicasAbove": 3})) == 0
}

test_every_key_is_needed if {
	web := _three({"topologySpreadConstraints": [build.term("web")]})
	count(_found(web, {})) == 0
	count(_found(web, {"topologyKeys": ["kubernetes.io/hostname", "rack"]})) == 1
}

test_a_term_for_other_pods_does_not_count if {
	count(_found(_three(build.required("podAntiAffinity", [build.term("db")])), {})) == 1
}

test_a_preference_counts_unless_strict if {
	web := _three(build.preferred("podAntiAffinity", build.term("web")))
	count(_found(web, {})) == 0
	count(_found(web, {"strict": true})) == 1
}

test_an_autoscaler_owns_the_count if {
	count(_found(build.web({}), {})) == 1 with data.inventory as build.inventory([build.autoscaler(1, 5)])
}

test_the_greatest_count[name] if {
	some name, [replicas, scaler, findings] in {
		"a maximum of one": [3, build.autoscaler(1, 1), 0],
		"left at zero": [0, build.autoscaler(1, 5), 0],
		"KEDA's default maximum": [1, build.scaled_object({}, {}), 1],
		"KEDA's maximum": [3, build.scaled_object({"maxReplicaCount": 1}, {}), 0],
	}
	web := build.with_spec(build.web({}), {"replicas": replicas})
	count(_found(web, {})) == findings with data.inventory as build.inventory([scaler])
}
