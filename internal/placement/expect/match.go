package expect

import (
	"fmt"
	"slices"
	"strings"

	"github.com/podfit/podfit/internal/model/result"
	"github.com/podfit/podfit/internal/scheduling"
	"github.com/podfit/podfit/internal/util/phrase"
	"github.com/podfit/podfit/internal/util/wildcard"
)

// How many pods or nodes, and how many workloads, a message names before it only counts them.
const (
	namesShown     = 3
	workloadsShown = 20
)

// Matches reports whether a `pods` pattern matches the workload's Kind/name, or its namespace/Kind/name. A *
// stands for any text.
func Matches(pattern string, w scheduling.Workload) bool {
	if strings.Count(pattern, "/") == 2 {
		return wildcard.Match(pattern, w.Namespace+"/"+w.Kind+"/"+w.Name)
	}
	return wildcard.Match(pattern, w.Kind+"/"+w.Name)
}

// group is the workloads that a pattern matches. Their pods are judged together.
type group struct {
	pattern   string
	workloads []scheduling.Workload
	// pods are indexes into the record's pods.
	pods []int
	// isPartial is set if the pattern also matches a workload that is not judged.
	isPartial bool
}

// name is the one workload, or else the pattern.
func (g group) name() string {
	if len(g.workloads) == 1 {
		return g.workloads[0].String()
	}
	return g.pattern
}

func (g group) String() string {
	if len(g.workloads) == 1 {
		return g.name()
	}
	return fmt.Sprintf("%q (%s)", g.pattern, phrase.Some(workloadNames(g.workloads), namesShown))
}

func (j *judge) match(pattern string, withGiven bool) group {
	g := group{pattern: pattern}
	matched := map[scheduling.Workload]bool{}
	for _, w := range j.workloads(withGiven) {
		if Matches(pattern, w) && !slices.Contains(j.record.Unjudged, w) {
			g.workloads, matched[w] = append(g.workloads, w), true
		}
	}
	g.isPartial = slices.ContainsFunc(j.record.Unjudged, func(w scheduling.Workload) bool {
		return Matches(pattern, w) && (withGiven || slices.Contains(j.record.Workloads, w))
	})
	for i, pod := range j.record.Pods {
		if matched[pod.Workload] && (withGiven || !pod.Given) {
			g.pods = append(g.pods, i)
		}
	}
	return g
}

// workloads lists the release's workloads and, if asked, those that were there before it.
func (j *judge) workloads(withGiven bool) []scheduling.Workload {
	all := slices.Clone(j.record.Workloads)
	given := map[scheduling.Workload]bool{}
	for _, pod := range j.record.Pods {
		onlyGiven, seen := given[pod.Workload]
		if !seen && !slices.Contains(all, pod.Workload) {
			all = append(all, pod.Workload)
		}
		given[pod.Workload] = pod.Given && (onlyGiven || !seen)
	}
	return slices.DeleteFunc(all, func(w scheduling.Workload) bool { return given[w] && !withGiven })
}

func (j *judge) noMatch(key, pattern string, withGiven bool) result.Failure {
	failure := result.Failure{
		Check: result.CheckPods, Workload: pattern,
		Message: fmt.Sprintf("%s: %s matches no workload; there is none", key, pattern),
		Fix:     "Write the pattern as Kind/name, with * for any text, or turn the workload on in this case's values.",
	}
	if known := workloadNames(j.workloads(withGiven)); len(known) > 0 {
		slices.Sort(known)
		failure.Message = fmt.Sprintf("%s: %s matches no workload; the workloads are %s",
			key, pattern, phrase.Some(known, workloadsShown))
	}
	if len(j.match(pattern, true).workloads) > 0 {
		failure.Fix = "It matches only what `given` holds, which is not judged. " +
			"Name that in apartFrom or alongside instead."
	}
	return failure
}

func workloadNames(workloads []scheduling.Workload) []string {
	names := make([]string, len(workloads))
	for i, w := range workloads {
		names[i] = w.String()
	}
	return names
}

// placed lists the group's pods that have a node.
func (j *judge) placed(g group) []*scheduling.Pod {
	var pods []*scheduling.Pod
	for _, i := range g.pods {
		if pod := &j.record.Pods[i]; isPlaced(pod) {
			pods = append(pods, pod)
		}
	}
	return pods
}

// isPlaced is false also for a pod whose nodeName the kubelet refuses.
func isPlaced(pod *scheduling.Pod) bool {
	return pod.Spec.NodeName != "" && (!pod.Pinned || pod.Reason == "")
}

// byWorkload splits pods by workload, in order of first appearance.
func byWorkload(pods []*scheduling.Pod) [][]*scheduling.Pod {
	var groups [][]*scheduling.Pod
	index := map[scheduling.Workload]int{}
	for _, pod := range pods {
		i, seen := index[pod.Workload]
		if !seen {
			i, index[pod.Workload], groups = len(groups), len(groups), append(groups, nil)
		}
		groups[i] = append(groups[i], pod)
	}
	return groups
}

func byNode(pods []*scheduling.Pod) map[string][]*scheduling.Pod {
	nodes := map[string][]*scheduling.Pod{}
	for _, pod := range pods {
		nodes[pod.Spec.NodeName] = append(nodes[pod.Spec.NodeName], pod)
	}
	return nodes
}

func podNames(pods []*scheduling.Pod) string {
	names := make([]string, len(pods))
	for i, pod := range pods {
		names[i] = pod.Name
	}
	slices.SortFunc(names, scheduling.CompareNumbered)
	return phrase.Some(names, namesShown)
}

// where is "db-1 (pool db)".
func (j *judge) where(node string) string {
	return fmt.Sprintf("%s (pool %s)", node, j.nodes[node].Pool)
}
