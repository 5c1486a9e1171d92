package scenario

import (
	"fmt"
	"slices"

	"github.com/podfit/podfit/internal/scheduling"
)

// unmet is why a workload lacks pods.
type unmet struct {
	workload scheduling.Workload
	state    string
	reason   string
}

func (w unmet) String() string {
	return fmt.Sprintf("a pod of %s %s: %s", w.workload, w.state, w.reason)
}

// Stuck returns the workloads of a record that lack pods.
func Stuck(record *scheduling.Record) []scheduling.Workload {
	var stuck []scheduling.Workload
	for _, w := range unmetIn(record) {
		stuck = append(stuck, w.workload)
	}
	return stuck
}

// unmetIn gives the first cause for each workload that has Pending or uncreated pods.
func unmetIn(record *scheduling.Record) []unmet {
	var all []unmet
	add := func(w unmet) {
		if !slices.ContainsFunc(all, func(earlier unmet) bool { return earlier.workload == w.workload }) {
			all = append(all, w)
		}
	}
	for _, pod := range record.Pods {
		if pod.Spec.NodeName == "" {
			add(unmet{pod.Workload, "is Pending", pod.Reason})
		} else if pod.Reason != "" {
			add(unmet{pod.Workload, "does not run on " + pod.Spec.NodeName, pod.Reason})
		}
	}
	for _, shortfall := range record.MissingReplicas {
		add(unmet{shortfall.Workload, "is not created", shortfall.Reason})
	}
	return all
}
