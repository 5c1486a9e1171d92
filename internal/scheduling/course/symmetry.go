package course

import (
	"fmt"
	"maps"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/component-helpers/storage/volume"

	"github.com/podfit/podfit/internal/scheduling"
	"github.com/podfit/podfit/internal/scheduling/filter"
)

// symmetry says which pods and which nodes can be swapped without changing any future.
type symmetry struct {
	group []int // by pod
	kind  []int // by node
	// demand counts, for each node, the classes that may go there.
	demand []int
	// claims are those that get their volume during a course.
	claims []string
	ranks  scheduling.Numbering
}

func (e *explorer) findSymmetry() {
	e.group, e.kind, e.demand = make([]int, len(e.Model.pods)), make([]int, len(e.Nodes)), make([]int, len(e.Nodes))
	e.ranks = scheduling.Numbering{}
	groups, claims := scheduling.Numbering{}, sets.New[string]()
	for _, p := range e.pods {
		key := fmt.Append(nil, p.class.id, p.claims, p.added, len(p.budgets))
		if p.controller.Kind == "StatefulSet" || e.exhaustive { // its ordinal decides its turn
			key = scheduling.AppendNumbers(key, p.id)
		}
		if isDaemon(p) {
			key = strconv.AppendBool(key, p.removed)
		}
		e.group[p.id] = groups.Of(key)
		claims.Insert(only(p.claims, func(key string) bool {
			claim := e.Objects.ClaimByKey(key)
			return claim != nil && e.Objects.WaitsForConsumer(claim)
		})...)
	}
	e.claims = sets.List(claims)

	var classes []*class
	keys := sets.New(corev1.LabelTopologyZone)
	for _, c := range e.controllers {
		classes = append(classes, c.classes...)
	}
	for _, k := range classes {
		for _, term := range slices.Concat(filter.AffinityTerms(k.spec), filter.AntiAffinityTerms(k.spec)) {
			keys.Insert(term.TopologyKey)
		}
		for _, spread := range k.spreads {
			keys.Insert(spread.TopologyKey)
		}
	}
	kinds, sorted, available := scheduling.Numbering{}, sets.List(keys), e.Objects.AvailableVolumes()
	for node := range e.Nodes {
		e.kind[node] = kinds.Of(e.describeNode(node, classes, sorted, available))
		e.demand[node] = count(classes, func(k *class) bool { return k.domain[node] })
	}
}

// describeNode is equal for two nodes that neither the filters nor the scenario nor the check can tell apart.
func (e *explorer) describeNode(i int, classes []*class, keys []string, available []*corev1.PersistentVolume) []byte {
	node := e.Nodes[i]
	key := fmt.Append(nil, node.Pool, filter.Allocatable(e.Snapshot.Nodes[i]),
		slices.Contains(e.scenario.Drained, node.Name))
	if e.exhaustive {
		key = append(key, node.Name...)
	}
	for _, name := range keys {
		value, has := node.Labels[name]
		if name != corev1.LabelTopologyZone && e.IsPerNode(name) {
			value = ""
		}
		key = fmt.Appendf(key, "%t%q", has, value)
	}
	for _, k := range classes {
		key = strconv.AppendBool(strconv.AppendBool(key, k.domain[i]), k.unfit[i])
		for _, spread := range k.spreads {
			key = strconv.AppendBool(key, e.SpreadsOver(spread, node.Node))
		}
	}
	for _, pv := range available {
		key = strconv.AppendBool(key, len(e.claims) > 0 && volume.CheckNodeAffinity(pv, node.Labels) == nil)
	}
	return key
}

// rankNodes gives interchangeable nodes one rank, and returns a key that is equal for states with the same futures.
func (e *explorer) rankNodes() (rank []int, key string) {
	contents := make([][]int, len(e.Nodes))
	var elsewhere []int
	for _, p := range e.pods {
		place := min(e.at[p.id], 0) - gone
		if e.ready[p.id] {
			place++
		}
		switch code := 8*e.group[p.id] + place; {
		case e.at[p.id] >= 0:
			contents[e.at[p.id]] = append(contents[e.at[p.id]], code)
		case p.node != noNode:
			contents[p.node] = append(contents[p.node], code)
		default:
			elsewhere = append(elsewhere, code)
		}
	}
	number := e.phase.number
	if e.phase.kind == draining {
		number = 0 // the cordon tells the node
	}
	slices.Sort(elsewhere)
	state := scheduling.AppendNumbers(nil, int(e.phase.kind), number, len(elsewhere))
	state = scheduling.AppendNumbers(state, elsewhere...)
	for _, pool := range e.pools {
		state = strconv.AppendBool(state, pool.hasUnneeded)
	}
	for i, claim := range e.claims {
		name := e.Objects.ClaimByKey(claim).Spec.VolumeName
		if node, isTied := e.nodeOfVolume(name); isTied {
			contents[node], name = append(contents[node], -1-i), "on its node"
		}
		state = fmt.Appendf(state, "%q", name)
	}
	rank, counts := make([]int, len(e.Nodes)), map[int]int{}
	for node := range e.Nodes {
		slices.Sort(contents[node])
		look := scheduling.AppendNumbers(nil, e.kind[node], int(e.nodes[node]))
		rank[node] = e.ranks.Of(scheduling.AppendNumbers(look, contents[node]...))
		counts[rank[node]]++
	}
	for _, number := range slices.Sorted(maps.Keys(counts)) {
		state = scheduling.AppendNumbers(state, number, counts[number])
	}
	return rank, string(state)
}

// nodeOfVolume returns the node that a volume was made on during the course, if it is tied to one.
func (e *explorer) nodeOfVolume(name string) (node int, isTied bool) {
	node, isTied = e.Snapshot.Index[e.Objects.MadeOn(name)]
	return node, isTied
}
