package search

import (
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/podfit/podfit/internal/scheduling"
	"github.com/podfit/podfit/internal/scheduling/filter"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/component-helpers/storage/volume"
	v1helper "k8s.io/kubernetes/pkg/apis/core/v1/helper"
	schedutil "k8s.io/kubernetes/pkg/scheduler/util"
)

// groupPods gives interchangeable pods the same class, and returns one of each class that has a choice to make.
func (s *search) groupPods() []*pod {
	classes := scheduling.Numbering{}
	var choosers []*pod
	for _, p := range s.pods {
		domainID := p.domainID
		if p.node != nowhere {
			domainID = nowhere // its node tells where it is
		}
		known := len(classes)
		s.group[p.index] = classes.Of(scheduling.AppendNumbers(nil, p.class.id, domainID, p.from, p.until,
			int(s.goal.roles[p.index])))
		if len(classes) > known && p.node == nowhere {
			choosers = append(choosers, p)
		}
	}
	return choosers
}

// classifyNodes gives two nodes the same sort if swapping them changes nothing that the filters or the goal can see.
func (s *search) classifyNodes(choosers []*pod) {
	keys := s.topologyKeys()
	s.local = s.goal.local || s.actsOnSingleNodes(keys)
	if s.goal.zonal || slices.ContainsFunc(s.classes, func(k *podClass) bool { return len(k.claims) > 0 }) {
		keys = append(keys, corev1.LabelTopologyZone)
	}
	// Fixed pods with no choice between them arrive as one.
	arrivals, choices := make([][]string, len(s.Nodes)), 0
	for _, p := range s.pods {
		if p.node == nowhere {
			choices++
		} else {
			arrivals[p.node] = append(arrivals[p.node], fmt.Sprint(s.group[p.index], choices))
		}
	}
	sorts := scheduling.Numbering{}
	for i, node := range s.Nodes {
		slices.Sort(arrivals[i])
		key := fmt.Append(nil, arrivals[i], s.Snapshot.Nodes[i].GetAllocatable(), s.room(i),
			s.goal.forbidden != nil && s.goal.forbidden[i])
		for _, name := range keys {
			value, has := node.Labels[name]
			if name != corev1.LabelTopologyZone && s.IsPerNode(name) {
				value = ""
			}
			key = fmt.Appendf(key, "%t%q", has, value)
		}
		s.sort[i] = sorts.Of(s.appendAdmissions(key, choosers, i))
	}
}

// appendAdmissions adds which pods may go to the node, which constraints count it, and which volumes reach it.
func (s *search) appendAdmissions(key []byte, choosers []*pod, node int) []byte {
	for _, p := range choosers {
		key = strconv.AppendBool(key, p.mayGoTo(node))
	}
	for _, k := range s.classes {
		for _, constraint := range k.spreads {
			key = strconv.AppendBool(key, s.SpreadsOver(constraint, s.Nodes[node].Node))
		}
		if len(k.claims) > 0 && len(s.available) > 0 {
			for _, claim := range k.claims {
				class := s.Objects.Class(volume.GetPersistentVolumeClaimClass(s.Objects.ClaimByKey(claim)))
				key = strconv.AppendBool(key,
					class != nil && v1helper.MatchTopologySelectorTerms(class.AllowedTopologies, s.Nodes[node].Labels))
			}
		}
	}
	if slices.ContainsFunc(s.classes, func(k *podClass) bool { return len(k.claims) > 0 }) {
		for _, pv := range s.available {
			key = strconv.AppendBool(key, volume.CheckNodeAffinity(pv, s.Nodes[node].Labels) == nil)
			for _, label := range filter.ZoneLabels {
				key = strconv.AppendBool(key, pv.Labels[label] == s.Nodes[node].Labels[label])
			}
		}
	}
	return key
}

func (s *search) topologyKeys() []string {
	keys := sets.New[string]()
	for _, k := range s.classes {
		for _, term := range slices.Concat(filter.AffinityTerms(k.spec), filter.AntiAffinityTerms(k.spec)) {
			keys.Insert(term.TopologyKey)
		}
		for _, constraint := range k.spreads {
			keys.Insert(constraint.TopologyKey)
		}
	}
	return sets.List(keys)
}

// actsOnSingleNodes is false if it makes no difference which node of a sort a pod is on.
func (s *search) actsOnSingleNodes(keys []string) bool {
	return slices.ContainsFunc(keys, s.IsPerNode) || slices.ContainsFunc(s.classes, func(k *podClass) bool {
		return k.tiesNode || len(k.scarce) > 0 || len(schedutil.GetHostPorts(k.spec)) > 0 ||
			len(filter.InlineDisks(k.spec)) > 0
	})
}

// nodeClass is nodes that are interchangeable at this point of the search: of one sort, and with like pods on them.
type nodeClass struct{ first, count int }

// groupNodes groups the nodes, and returns a key that is equal for positions with the same futures.
func (s *search) groupNodes(at position) (groups []nodeClass, key string) {
	byLook := map[int]nodeClass{}
	var look []byte
	var contents []int
	for node := range s.Nodes {
		contents = contents[:0]
		hadMarkedPod := false // by a pod that has ended, and that the goal remembers
		for _, p := range s.on[node] {
			if marked := s.goal.remembers(s, p); s.present[p.index] {
				contents = append(contents, 2*s.group[p.index]+boolNumber(marked))
			} else {
				hadMarkedPod = hadMarkedPod || marked
				if p.class.tiesNode { // its volume has stayed
					contents = append(contents, -1-s.group[p.index])
				}
			}
		}
		slices.Sort(contents)
		look = scheduling.AppendNumbers(look[:0], s.sort[node], boolNumber(hadMarkedPod))
		look = scheduling.AppendNumbers(look, contents...)
		number := s.nodeStates.Of(look)
		group, seen := byLook[number]
		if !seen {
			group.first = node
		}
		group.count++
		byLook[number] = group
	}
	state := scheduling.AppendNumbers(nil, at.wave, at.next, len(at.waiting))
	for _, p := range at.waiting {
		state = scheduling.AppendNumbers(state, s.group[p.index])
	}
	for _, number := range slices.Sorted(maps.Keys(byLook)) {
		groups, state = append(groups, byLook[number]), scheduling.AppendNumbers(state, number, byLook[number].count)
	}
	slices.SortFunc(groups, func(a, b nodeClass) int { return a.first - b.first })
	for _, k := range s.classes {
		for _, claim := range k.claims {
			state = fmt.Appendf(state, "%q", s.Objects.ClaimByKey(claim).Spec.VolumeName)
		}
	}
	return groups, string(state)
}

func boolNumber(b bool) int {
	if b {
		return 1
	}
	return 0
}
