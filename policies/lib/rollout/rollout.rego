# METADATA
# description: How a Deployment replaces its pods.
package lib.rollout

import data.lib.amount

# METADATA
# description: The path of a Deployment's maxUnavailable.
unavailable_path := ["spec", "strategy", "rollingUpdate", "maxUnavailable"]

# METADATA
# description: Holds for the pod of a Deployment that has rolling updates.
rolls(subject) if {
	subject.object.kind == "Deployment"
	not subject.mapping
	not subject.object.spec.strategy.type == "Recreate"
}

# METADATA
# description: Says that a new pod must be ready before an old one stops. Undefined if it need not.
surges_first(deployment, scale) := message if {
	scale.least > 0
	unavailable := object.get(deployment, unavailable_path, "25%")
	amount.down(unavailable, scale.least) == 0

	# Where neither allows a step, the controller lets one pod be unavailable.
	amount.up(object.get(deployment.spec, ["strategy", "rollingUpdate", "maxSurge"], "25%"), scale.least) > 0

	message := sprintf("maxUnavailable %v of %s lets no pod stop first", [unavailable, _replicas(scale)])
}

_replicas(scale) := sprintf("%d replicas (the minimum of %s)", [scale.least, scale.autoscaler]) if {
	scale.autoscaler != ""
} else := "1 replica" if {
	scale.least == 1
} else := sprintf("%d replicas", [scale.least])
