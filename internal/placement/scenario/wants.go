package scenario

import (
	"fmt"
	"slices"

	"github.com/podfit/podfit/internal/scheduling"
)

// want is why a workload lacks pods.
type want struct {
	workload scheduling.Workload
	state    string
	reason   string
}

func (w want) String() string {
	return fmt.Sprintf("a pod of %s %s: %s", w.workload, w.state, w.reason)
}

// Stuck returns the workloads of a record that lack pods.
func Stuck(record *scheduling.Record) []scheduling.Workload {
	var stuck []scheduling.Workload
	for _, w := range wants(record) {
		stuck = append(stuck, w.workload)
	}
	return stuck
}

// wants gives the first cause for each workload that has Pending or uncreated pods.
func wants(record *scheduling.Record) []want {
	var all []want
	add := func(w want) {
		if !slices.ContainsFunc(all, func(earlier want) bool { return earlier.workload == w.workload }) {
			all = append(all, w)
		}
	}
	for _, pod := range record.Pods {
		if pod.Spec.NodeName == "" {
			add(want{pod.Workload, "is Pending", pod.Reason})
		} else if pod.Reason != "" {
			add(want{pod.Workload, "does not run on " + pod.Spec.NodeName, pod.Reason})
		}
	}
	for _, shortfall := range record.Shortfalls {
		add(want{shortfall.Workload, "is not created", shortfall.Reason})
	}
	return all
}
