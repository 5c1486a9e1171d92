package rules["deprecated-node-label_test"]

import data.build
import data.rules["deprecated-node-label"] as rule

_found(obj) := violations if {
	violations := rule.violation with input as build.review(obj)
}

_tolerating(keys) := build.web({"tolerations": [{"key": key, "operator": "Exists"} | some key in keys]})

_old := build.expression("beta.kubernetes.io/os", "In", ["linux"])

_new := build.expression("kubernetes.io/os", "In", ["linux"])

test_node_selector if {
	_found(build.web({"nodeSelector": {"beta.kubernetes.io/os": "linux"}})) == {{
		"msg": "the node label beta.kubernetes.io/os is deprecated, although the kubelet still sets it",
		"details": {"path": "spec.template.spec.nodeSelector[beta.kubernetes.io/os]", "fix": "Use kubernetes.io/os."},
	}}
}

test_topology_key if {
	spec := {"topologySpreadConstraints": [{"topologyKey": "failure-domain.beta.kubernetes.io/zone"}]}
	build.paths(_found(build.web(spec))) == {"spec.template.spec.topologySpreadConstraints[0].topologyKey"}
	build.messages(_found(build.web(spec))) == {concat(" ", [
		"the node label failure-domain.beta.kubernetes.io/zone is deprecated,",
		"and nodes may not have it",
	])}
}

test_node_affinity if count(_found(build.web(build.node_affinity([[_old]])))) == 1

test_old_and_new_as_alternatives if count(_found(build.web(build.node_affinity([[_old], [_new]])))) == 0

test_old_and_new_both_required if count(_found(build.web(build.node_affinity([[_old, _new]])))) == 1

test_old_and_new_both_avoided if {
	avoided := [{"key": key, "operator": "DoesNotExist"} |
		some key in ["node-role.kubernetes.io/master", "node-role.kubernetes.io/control-plane"]
	]
	count(_found(build.web(build.node_affinity([avoided])))) == 0
}

test_master_taint_alone if {
	build.paths(_found(_tolerating(["node-role.kubernetes.io/master"]))) == {"spec.template.spec.tolerations[0].key"}
}

test_master_taint_with_its_successor[other] if {
	some other in ["node-role.kubernetes.io/control-plane", ""]
	count(_found(_tolerating(["node-role.kubernetes.io/master", other]))) == 0
}

test_known_nodes[name] if {
	master := "node-role.kubernetes.io/master"
	successor := "node-role.kubernetes.io/control-plane"
	web := build.web({"nodeSelector": {master: ""}, "tolerations": [{"key": master, "operator": "Exists"}]})
	some name, [labels, taints, findings] in {
		"the old label and taint": [{master: ""}, [master], 0],
		"the old label": [{master: ""}, [successor], 1],
		"both taints": [{master: ""}, [master, successor], 1],
		"neither": [{successor: ""}, [successor], 2],
	}
	node := build.node("n", labels, [{"key": key, "effect": "NoSchedule"} | some key in taints])
	count(_found(web)) == findings with data.inventory as build.inventory([node])
}
