package scenario

import (
	"fmt"
	"slices"
	"strings"

	"github.com/podfit/podfit/internal/model/suite"
	"github.com/podfit/podfit/internal/scheduling"
)

const notCreated = "is not created"

// unmet is why a workload lacks pods.
type unmet struct {
	workload scheduling.Workload
	state    string
	reason   string
}

func (w unmet) String() string {
	return fmt.Sprintf("a pod of %s %s: %s", w.workload, w.state, w.reason)
}

// fix says what would let the pod run during an action, which is "" for a hook that runs after one.
func (w unmet) fix(action suite.Action) string {
	isUpdate := action == suite.Rollout || action == suite.Upgrade
	isOverQuota := strings.Contains(w.reason, "exceeded quota")
	switch {
	case isOverQuota && isUpdate && w.workload.Kind == "Deployment":
		return "Raise the ResourceQuota, or let an old pod go first (maxUnavailable: 1) if the new one then fits in it."
	case isOverQuota:
		return "Raise the ResourceQuota, or ask for less of it."
	case w.state == notCreated:
		return "Remove what stops the pod from being created."
	case strings.HasPrefix(w.reason, "Multi-Attach") && isUpdate:
		return "Let the old pod go first (strategy Recreate), or keep the pods on one node with podAffinity, " +
			"or use ReadWriteMany."
	case strings.HasPrefix(w.reason, "Multi-Attach"):
		return "Keep the pods on one node with podAffinity, or use ReadWriteMany."
	}
	return roomFix(action)
}

func roomFix(action suite.Action) string {
	if action == suite.Rollout {
		return "Let an old pod go first (maxUnavailable: 1), or give the new one a node to go to."
	}
	return "Add a node that the pod can use, or loosen the constraint that is named."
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
	for _, pod := range slices.SortedStableFunc(slices.Values(record.Pods), scheduling.ByName) {
		if pod.Spec.NodeName == "" {
			add(unmet{pod.Workload, "is Pending", pod.Reason})
		} else if pod.Reason != "" {
			add(unmet{pod.Workload, "does not run on " + pod.Spec.NodeName, pod.Reason})
		}
	}
	for _, shortfall := range record.MissingReplicas {
		add(unmet{shortfall.Workload, notCreated, shortfall.Reason})
	}
	return all
}
