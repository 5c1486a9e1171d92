package rules["rollout-holds-volume_test"]

import data.build
import data.rules["rollout-holds-volume"] as rule

_found(obj, others) := violations if {
	violations := rule.violation with input as build.review(obj) with data.inventory as build.inventory(others)
}

_web := build.web(build.mounts)

test_one_replica_surges if {
	_found(_web, [build.claim({})]) == {{
		"msg": concat(" ", [
			"maxUnavailable 25% of 1 replica lets no pod stop first, and the new pod needs",
			"the ReadWriteOnce claim data, which the old one holds",
		]),
		"details": {"path": "spec.strategy", "fix": ""},
	}}
}

test_the_old_pod_may_stop_first[strategy] if {
	some strategy in [{"type": "Recreate"}, {"rollingUpdate": {"maxUnavailable": 1}}, {"rollingUpdate": {"maxSurge": 0}}]
	count(_found(build.with_spec(_web, {"strategy": strategy}), [build.claim({})])) == 0
}

test_the_volume_may_be_no_obstacle[name] if {
	some name, others in {
		"unknown": [],
		"many nodes": [build.claim({"accessModes": ["ReadWriteOnce", "ReadWriteMany"]})],
		"local by name": [build.claim({"storageClassName": "local-path"})],
		"a share": [build.claim({}), build.class({"provisioner": "efs.csi.aws.com"})],
		"one node": [build.claim({}), build.node("n1", {}, [])],
	}
	count(_found(_web, others)) == 0
}

test_one_node_helps_unless_the_claim_is_for_one_pod[spec] if {
	some spec in [{"nodeSelector": {"kubernetes.io/hostname": "n1"}}, build.required("podAffinity", [build.term("web")])]
	web := build.web(object.union(build.mounts, spec))
	count(_found(web, [build.claim({})])) == 0
	count(_found(web, [build.claim({"accessModes": ["ReadWriteOncePod"]})])) == 1
}
