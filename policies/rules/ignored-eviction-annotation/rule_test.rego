package rules["ignored-eviction-annotation_test"]

import data.build
import data.rules["ignored-eviction-annotation"] as rule

_found(obj, others) := violations if {
	violations := rule.violation with input as build.review(obj) with data.inventory as build.inventory(others)
}

_keep := {"karpenter.sh/do-not-disrupt": "true"}

_on_pod(metadata) := build.with_spec(build.web({}), {"template": {"metadata": metadata}})

test_on_the_workload if {
	_found(build.with_metadata(build.web({}), {"annotations": _keep}), []) == {{
		"msg": "karpenter.sh/do-not-disrupt is read only on pods, which do not inherit it from here",
		"details": {
			"path": "metadata.annotations[karpenter.sh/do-not-disrupt]",
			"fix": `Set karpenter.sh/do-not-disrupt: "true" under spec.template.metadata.annotations.`,
		},
	}}
}

test_other_places_that_nothing_reads[name] if {
	cron := build.workload("CronJob", "c", {})
	some name, obj in {
		"a label": _on_pod({"labels": _keep}),
		"the job template": build.with_spec(cron, {"jobTemplate": {"metadata": {"annotations": _keep}}}),
		"retired": _on_pod({"annotations": {"karpenter.sh/do-not-evict": "true"}}),
		"for nodes": _on_pod({"annotations": {"cluster-autoscaler.kubernetes.io/scale-down-disabled": "true"}}),
	}
	count(_found(obj, [])) == 1
}

test_nothing_is_lost[name] if {
	some name, obj in {
		"on a pod": build.with_metadata(build.workload("Pod", "p", {}), {"annotations": _keep}),
		"a copy": build.with_metadata(_on_pod({"annotations": _keep}), {"annotations": _keep}),
		"old and new": _on_pod({"annotations": object.union(_keep, {"karpenter.sh/do-not-evict": "true"})}),
		"off": _on_pod({"annotations": {"karpenter.sh/do-not-evict": "false"}}),
	}
	count(_found(obj, [])) == 0
}
