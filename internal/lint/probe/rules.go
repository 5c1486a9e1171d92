package probe

import (
	"github.com/podfit/podfit/internal/model/result"
	"github.com/podfit/podfit/internal/model/rule"
)

// The ids of the probe's rules.
const (
	PodNotSteerable  = "pod-not-steerable"
	ValueBreaksChart = "value-breaks-chart"
	ValueIgnored     = "value-ignored"
	ValueMissesPod   = "value-misses-pod"
)

// Rules describes the probe's rules.
func Rules() []rule.Rule {
	return []rule.Rule{
		{
			ID: PodNotSteerable, Level: result.Error, Origin: rule.Probe,
			Summary: "No value of the chart sends a pod to a node pool, or none gives it tolerations.",
			Reason: "On a cluster whose nodes are all tainted the pod stays Pending, and a Pending hook fails the install. " +
				"It is a warning for test pods and DaemonSets, and info when the pod can be sent to a pool and only " +
				"another field lacks a key.",
			Fix: "Print nodeSelector and tolerations from values in the pod's spec, as the chart's other pods do.",
		},
		{
			ID: ValueBreaksChart, Level: result.Error, Origin: rule.Probe,
			Summary: "The chart does not render once a scheduling value is set.",
			Reason: "The block is skipped while the value is empty, so the defaults never show the fault. " +
				"It fires only if the value fails as a map or list and as a YAML string.",
			Fix: "Render the chart with the finding's values. Look for `.Values` inside `with` or `range`, and for wrong indentation.",
		},
		{
			ID: ValueIgnored, Level: result.Warning, Origin: rule.Probe,
			Summary: "A declared scheduling key changes no pod, although its workload is on.",
			Reason:  "Users set the key, Helm accepts it, and the pods land where they would have anyway.",
			Fix:     "Print the key in the pod spec that it is meant for, or remove it from the values.",
		},
		{
			ID: ValueMissesPod, Level: result.Warning, Origin: rule.Probe,
			Summary: "A key for the whole chart passes one pod by.",
			Reason: "Users expect a `global` key to reach every pod, and a top-level key to reach each pod that has " +
				"no key of its own. The pod that is missed lands on another pool, or stays Pending.",
			Fix: "Fall back to the shared key in the pod's template, and leave the pod's own key empty by default.",
		},
	}
}
