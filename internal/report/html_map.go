package report

import (
	"cmp"
	"slices"
	"strings"

	"github.com/podfit/podfit/internal/model/result"
)

// Past these sizes a node is a small tile and a pod a numbered mark, with their names in a tooltip.
const (
	maxRoomyNodes = 24
	maxRoomyPods  = 120
)

// colours is how many page.css defines.
const colours = 10

// mark tells a workload's pods from the others, by number for those who cannot tell the colours apart.
type mark struct{ Number, Colour int }

type drawing struct {
	Dense   bool
	Legend  []legendEntry
	Pools   []poolView
	Pending []pendingView
}

type legendEntry struct {
	mark
	Workload string
	Pods     int
}

type poolView struct {
	Name   string
	Nodes  int
	Taints []string
	Zones  []group[nodeView]
}

type nodeView struct {
	result.Node
	Pods []podView
}

type podView struct {
	result.Pod
	mark
}

// pendingView is the Pending pods of one workload that have the same reason.
type pendingView struct {
	legendEntry
	Names, Reason string
}

func assignMarks(pods []result.Pod) map[string]mark {
	marks := map[string]mark{}
	for i, workload := range sortedGroups(pods, workloadOf) {
		marks[workload.Key] = mark{Number: i + 1, Colour: i % colours}
	}
	return marks
}

func sortedGroups[T any](list []T, key func(T) string) []group[T] {
	groups := groupBy(list, key)
	slices.SortFunc(groups, func(a, b group[T]) int { return cmp.Compare(a.Key, b.Key) })
	return groups
}

func draw(nodes []result.Node, pods []result.Pod, marks map[string]mark) drawing {
	d := drawing{Dense: len(nodes) > maxRoomyNodes || len(pods) > maxRoomyPods}
	for _, workload := range sortedGroups(pods, workloadOf) {
		d.Legend = append(d.Legend, legendEntry{marks[workload.Key], workload.Key, len(workload.Members)})
	}
	pools, pending := layOut(nodes, pods)
	for _, pool := range pools {
		d.Pools = append(d.Pools, drawPool(pool, marks, d.Dense))
	}
	for _, alike := range sortedGroups(pending, func(pod result.Pod) string {
		return pod.Workload + "\x00" + pod.Reason
	}) {
		var names []string
		for _, pod := range alike.Members {
			names = append(names, pod.Name)
		}
		first := alike.Members[0]
		entry := legendEntry{marks[first.Workload], first.Workload, len(names)}
		d.Pending = append(d.Pending, pendingView{entry, strings.Join(names, ", "), first.Reason})
	}
	return d
}

func compareMarks(a, b podView) int { return cmp.Compare(a.Number, b.Number) }

func drawPool(pool group[host], marks map[string]mark, dense bool) poolView {
	view := poolView{Name: pool.Key, Nodes: len(pool.Members)}
	nodes := make([]nodeView, len(pool.Members))
	for i, h := range pool.Members {
		view.Taints = append(view.Taints, h.Taints...)
		nodes[i].Node = h.Node
		for _, pod := range h.Pods {
			nodes[i].Pods = append(nodes[i].Pods, podView{pod, marks[pod.Workload]})
		}
		slices.SortStableFunc(nodes[i].Pods, compareMarks)
	}
	if dense {
		// The fullest come first and like sits by like, so that the odd ones stand out.
		slices.SortStableFunc(nodes, func(a, b nodeView) int {
			return cmp.Or(cmp.Compare(len(b.Pods), len(a.Pods)), slices.CompareFunc(a.Pods, b.Pods, compareMarks))
		})
	}
	slices.Sort(view.Taints)
	view.Taints = slices.Compact(view.Taints)
	view.Zones = sortedGroups(nodes, func(node nodeView) string { return node.Zone })
	return view
}
