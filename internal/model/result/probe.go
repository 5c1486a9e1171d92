package result

// Probe is the table of which values key steers which pod of a chart.
type Probe struct {
	Chart string      `json:"chart"`
	Pods  []ProbedPod `json:"pods"`
}

// ProbedPod is one row of a Probe.
type ProbedPod struct {
	Workload string `json:"workload"` // Kind/name
	File     string `json:"file,omitempty"`
	// EnabledBy holds the values that turn on a workload that is off by default.
	EnabledBy    map[string]any `json:"enabledBy,omitempty"`
	NodeSelector Steering       `json:"nodeSelector"`
	Tolerations  Steering       `json:"tolerations"`
	Affinity     Steering       `json:"affinity"`
	Spread       Steering       `json:"topologySpreadConstraints"`
}

// Steering says how one scheduling field of a pod can be set.
type Steering struct {
	// Keys each work alone, the most specific first. Empty means that none does.
	Keys []string `json:"keys"`
	// Requires holds the switches that the first key needs, if none works without.
	Requires map[string]any `json:"requires,omitempty"`
	// Precedence says what becomes of the first key when the others are set too: it "merges" with them,
	// "replaces" them, or is "overridden".
	Precedence string `json:"precedence,omitempty"`
}
