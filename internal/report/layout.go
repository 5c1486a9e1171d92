package report

import (
	"slices"

	"github.com/podfit/podfit/internal/model/result"
)

// host is a node and the pods on it.
type host struct {
	result.Node
	Pods []result.Pod
}

// group is the members of a list that share a key.
type group[T any] struct {
	Key     string
	Members []T
}

// groupBy keeps the order of first appearance.
func groupBy[T any](list []T, key func(T) string) []group[T] {
	var groups []group[T]
	index := map[string]int{}
	for _, member := range list {
		k := key(member)
		i, found := index[k]
		if !found {
			i, index[k] = len(groups), len(groups)
			groups = append(groups, group[T]{Key: k})
		}
		groups[i].Members = append(groups[i].Members, member)
	}
	return groups
}

// layOut puts the pods on their nodes, pool by pool. A pod's node is drawn even if nodes lacks it.
func layOut(nodes []result.Node, pods []result.Pod) (pools []group[host], pending []result.Pod) {
	hosts := make([]host, len(nodes))
	index := map[string]int{}
	for i, node := range nodes {
		hosts[i], index[node.Name] = host{Node: node}, i
	}
	for _, pod := range pods {
		if pod.Node == "" {
			pending = append(pending, pod)
			continue
		}
		if _, found := index[pod.Node]; !found {
			index[pod.Node] = len(hosts)
			hosts = append(hosts, host{Node: result.Node{Name: pod.Node, Pool: pod.Pool}})
		}
		h := &hosts[index[pod.Node]]
		h.Pods = append(h.Pods, pod)
	}
	return groupBy(hosts, func(h host) string { return h.Pool }), pending
}

// occupied keeps the nodes that hold one of the pods.
func occupied(nodes []result.Node, pods []result.Pod) []result.Node {
	used := map[string]bool{}
	for _, pod := range pods {
		used[pod.Node] = true
	}
	return slices.DeleteFunc(slices.Clone(nodes), func(node result.Node) bool { return !used[node.Name] })
}

func workloadOf(pod result.Pod) string { return pod.Workload }

func zoneOf(h host) string { return h.Zone }
