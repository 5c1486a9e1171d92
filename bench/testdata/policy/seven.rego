# What conftest runs in the benchmark: seven checks that each look at one Deployment.
package main

pod := input.spec.template

repulsions := pod.spec.affinity.podAntiAffinity.requiredDuringSchedulingIgnoredDuringExecution

fault(text) := sprintf("%s: %s", [input.metadata.name, text])

deny contains fault("an Exists toleration has a value") if {
	some toleration in pod.spec.tolerations
	toleration.operator == "Exists"
	toleration.value
}

deny contains fault(sprintf("a container holds %s", [key])) if {
	some container in pod.spec.containers
	some key in object.keys(container) & {"affinity", "nodeSelector", "tolerations"}
}

deny contains fault(sprintf("the label %s needs quotes", [key])) if {
	some key, value in pod.spec.nodeSelector
	type_name(value) != "string"
}

deny contains fault("no node affinity term agrees with nodeSelector") if {
	required := pod.spec.affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution
	every term in required.nodeSelectorTerms {
		some wanted in term.matchExpressions
		wanted.operator == "In"
		not pod.spec.nodeSelector[wanted.key] in wanted.values
	}
}

deny contains fault("anti-affinity selects other pods") if {
	some term in repulsions
	some key, value in term.labelSelector.matchLabels
	object.get(pod.metadata.labels, key, null) != value
}

deny contains fault("a spread constraint counts no pods") if {
	some constraint in pod.spec.topologySpreadConstraints
	not constraint.labelSelector
}

deny contains fault("a rollout needs a spare node") if {
	input.spec.strategy.rollingUpdate.maxUnavailable == 0
	count(repulsions) > 0
}
