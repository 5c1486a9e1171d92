package rules["rollout-needs-spare-node_test"]

import data.build
import data.rules["rollout-needs-spare-node"] as rule

_found(obj, others) := violations if {
	violations := rule.violation with input as build.review(obj) with data.inventory as build.inventory(others)
}

_apart := build.required("podAntiAffinity", [build.term("web")])

_host_port := {"containers": [{"ports": [{"containerPort": 80, "hostPort": 8080}]}]}

_web(pod, spec) := build.with_spec(build.web(pod), spec)

_rolling(replicas, update) := _web(_apart, {"replicas": replicas, "strategy": {"rollingUpdate": update}})

test_a_quarter_of_three_is_none if {
	_found(_web(_apart, {"replicas": 3}), []) == {{
		"msg": concat(" ", [
			"maxUnavailable 25% of 3 replicas lets no pod stop first, and required anti-affinity",
			"keeps a new pod off every kubernetes.io/hostname that has an old one",
		]),
		"details": {"path": "spec.strategy.rollingUpdate.maxUnavailable", "fix": ""},
	}}
}

test_a_quarter_of_four_is_one if count(_found(_web(_apart, {"replicas": 4}), [])) == 0

test_numbers_are_taken_as_written if {
	count(_found(_rolling(9, {"maxUnavailable": 0}), [])) == 1
	count(_found(_rolling(2, {"maxUnavailable": 1}), [])) == 0
}

test_without_surge_one_pod_may_stop if count(_found(_rolling(3, {"maxSurge": 0}), [])) == 0

test_recreate_stops_all_first if count(_found(_web(_apart, {"strategy": {"type": "Recreate"}}), [])) == 0

test_no_replicas_no_rollout if count(_found(_web(_apart, {"replicas": 0}), [])) == 0

test_an_autoscaler_owns_the_count if {
	count(_found(_web(_apart, {}), [build.autoscaler(4, 8)])) == 0
	count(_found(_web(_apart, {"replicas": 8}), [build.autoscaler(2, 8)])) == 1
}

test_revisions_may_share_a_node if {
	term := object.union(build.term("web"), {"matchLabelKeys": ["pod-template-hash"]})
	count(_found(build.web(build.required("podAntiAffinity", [term])), [])) == 0
}

test_a_preference_or_another_target_is_no_obstacle if {
	count(_found(build.web(build.preferred("podAntiAffinity", build.term("web"))), [])) == 0
	count(_found(build.web(build.required("podAntiAffinity", [build.term("db")])), [])) == 0
}

test_host_ports if {
	count(_found(build.web(_host_port), [])) == 1

	ports := {"containers": [{"ports": [{"containerPort": 80}]}]}
	count(_found(build.web(ports), [])) == 0
	count(_found(build.web(object.union(ports, {"hostNetwork": true})), [])) == 1
}

test_a_daemonset_only_if_it_surges if {
	agent := build.workload("DaemonSet", "agent", _host_port)
	count(_found(agent, [])) == 0
	count(_found(build.with_spec(agent, {"updateStrategy": {"rollingUpdate": {"maxSurge": 1}}}), [])) == 1
}

test_a_statefulset_never_surges if count(_found(build.workload("StatefulSet", "web", _apart), [])) == 0

test_match_label_keys_are_no_fix_for_a_host_port if {
	some violation in _found(build.web(object.union(_apart, _host_port)), [])
	violation.details.fix == "Set maxUnavailable to 1, or use the Recreate strategy."
}

test_a_device_is_held_until_the_old_pod_stops[name] if {
	some name, [limits, expected] in {
		"a GPU": [{"nvidia.com/gpu": "1"}, 1],
		"none": [{"nvidia.com/gpu": "0"}, 0],
		"an address": [{"vpc.amazonaws.com/pod-eni": "1"}, 0],
		"memory": [{"memory": "1Gi"}, 0],
	}
	count(_found(build.web({"containers": [{"resources": {"limits": limits}}]}), [])) == expected
}
