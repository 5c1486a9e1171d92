package rules["volume-binds-before-pod_test"]

import data.build
import data.rules["volume-binds-before-pod"] as rule

_found(obj, others) := violations if {
	violations := rule.violation with input as build.review(obj) with data.inventory as build.inventory(others)
}

_zone := "topology.kubernetes.io/zone"

_confined := build.web(object.union(build.mounts, {"nodeSelector": {_zone: "a"}}))

_allowed(zones) := {"allowedTopologies": [{"matchLabelExpressions": [{"key": _zone, "values": zones}]}]}

_db(names) := build.with_spec(build.workload("StatefulSet", "db", {}), {"volumeClaimTemplates": [template |
	some name in names
	template := {"metadata": {"name": name}, "spec": {"accessModes": ["ReadWriteOnce"], "storageClassName": "disks"}}
]})

test_the_default_class_binds_at_once if {
	_found(_confined, [build.claim({}), build.class({})]) == {{
		"msg": "StorageClass disks makes the volume of data in any zone, and the pod may use only a",
		"details": {"path": "spec.template.spec.volumes[0]", "fix": ""},
	}}
	count(_found(_confined, [build.claim({}), build.class(_allowed(["a", "b"]))])) == 1
}

test_the_volume_cannot_be_elsewhere[name] if {
	some name, [claim, class] in {
		"it waits": [{}, {"volumeBindingMode": "WaitForFirstConsumer"}],
		"the same zone": [{}, _allowed(["a"])],
		"no zone": [{}, {"provisioner": "driver.longhorn.io"}],
		"bound": [{"volumeName": "pv"}, {}],
		"no class": [{"storageClassName": ""}, {}],
		"many nodes": [{"accessModes": ["ReadWriteMany"]}, {}],
	}
	count(_found(_confined, [build.claim(claim), build.class(class)])) == 0
}

test_two_claims_may_part if {
	count(_found(_db(["data"]), [build.class({})])) == 0
	build.paths(_found(_db(["data", "log"]), [build.class({})])) == {"spec.volumeClaimTemplates[1]"}
	count(_found(_db(["data", "log"]), [build.class(_allowed(["a"]))])) == 0
}
