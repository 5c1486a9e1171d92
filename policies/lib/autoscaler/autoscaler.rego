# METADATA
# description: |
#   How many pods an autoscaler gives a workload, as {least, most, autoscaler}. While it has scaled the workload to
#   zero there is no pod to place, so the least that matters is that of a workload which runs.
package lib.autoscaler

import data.lib.selector
import data.lib.workload

# METADATA
# description: The count without an autoscaler. Undefined where the workload does not say.
none(subject) := {"least": replicas, "most": replicas, "autoscaler": ""} if replicas := workload.replicas(subject)

# METADATA
# description: The count under a HorizontalPodAutoscaler. Undefined at zero replicas, unless it set them itself.
hpa_range(hpa, subject) := _range(hpa, least, hpa.spec.maxReplicas) if {
	not _disabled(hpa, subject)
	least := max([1, object.get(hpa.spec, "minReplicas", 1)])
}

_disabled(hpa, subject) if {
	workload.replicas(subject) == 0
	not _scaled_to_zero(hpa)
}

_scaled_to_zero(hpa) if {
	some condition in hpa.status.conditions
	condition.type == "ScaledToZero"
	condition.status == "True"
}

# METADATA
# description: The count under a KEDA ScaledObject, which also scales up from zero.
keda_range(scaler, subject) := _range(scaler, held, held) if {
	written := scaler.metadata.annotations["autoscaling.keda.sh/paused-replicas"]
	held := selector.integer(written)
} else := none(subject) if {
	_paused(scaler)
} else := _range(scaler, _keda_least(scaler.spec), object.get(scaler.spec, "maxReplicaCount", 100))

# KEDA pauses on any value that Go does not read as false.
_paused(scaler) if {
	value := scaler.metadata.annotations["autoscaling.keda.sh/paused"]
	not value in {"0", "f", "F", "false", "False", "FALSE", false}
}

_keda_least(spec) := spec.idleReplicaCount if {
	spec.idleReplicaCount > 0
} else := max([1, object.get(spec, "minReplicaCount", 0)])

_range(scaler, least, most) := {"least": least, "most": most, "autoscaler": workload.ref(scaler)}
