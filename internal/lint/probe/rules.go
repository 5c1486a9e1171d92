package probe

// The ids of the probe's rules. policies/rules describes them.
const (
	PodNotSteerable  = "pod-not-steerable"
	ValueBreaksChart = "value-breaks-chart"
	ValueIgnored     = "value-ignored"
	ValueMissesPod   = "value-misses-pod"

	ValueNotRead            = "value-not-read"
	DefaultSurvivesOverride = "default-survives-override"
)
