package feasible

import (
	"encoding/binary"
	"fmt"
	"maps"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/component-helpers/storage/volume"
	v1helper "k8s.io/kubernetes/pkg/apis/core/v1/helper"
	schedutil "k8s.io/kubernetes/pkg/scheduler/util"
)

// numbering gives equal keys equal numbers.
type numbering map[string]int

func (n numbering) of(key []byte) int {
	number, known := n[string(key)]
	if !known {
		number = len(n)
		n[string(key)] = number
	}
	return number
}

func appendNumbers(key []byte, numbers ...int) []byte {
	for _, number := range numbers {
		key = binary.AppendVarint(key, int64(number))
	}
	return key
}

// classifyPods gives interchangeable pods the same class, and returns one of each class that has a choice to make.
func (s *search) classifyPods() []*pod {
	classes := numbering{}
	var choosers []*pod
	for _, p := range s.pods {
		domainID := p.domainID
		if p.node != nowhere {
			domainID = nowhere // its node tells where it is
		}
		known := len(classes)
		s.class[p.index] = classes.of(appendNumbers(nil, p.kind.id, domainID, p.from, p.until, int(s.goal.roles[p.index])))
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
	if s.goal.zonal || slices.ContainsFunc(s.kinds, func(k *kind) bool { return len(k.claims) > 0 }) {
		keys = append(keys, corev1.LabelTopologyZone)
	}
	// Fixed pods with no choice between them arrive as one.
	arrivals, choices := make([][]string, len(s.nodes)), 0
	for _, p := range s.pods {
		if p.node == nowhere {
			choices++
		} else {
			arrivals[p.node] = append(arrivals[p.node], fmt.Sprint(s.class[p.index], choices))
		}
	}
	sorts := numbering{}
	for i, node := range s.nodes {
		slices.Sort(arrivals[i])
		key := fmt.Append(nil, arrivals[i], s.board.nodes[i].GetAllocatable(), s.room(i), s.goal.forbidden != nil && s.goal.forbidden[i])
		for _, name := range keys {
			value, has := node.Labels[name]
			if name != corev1.LabelTopologyZone && s.isPerNode(name) {
				value = ""
			}
			key = fmt.Appendf(key, "%t%q", has, value)
		}
		s.sort[i] = sorts.of(s.appendAdmissions(key, choosers, i))
	}
}

// appendAdmissions adds which pods may go to the node, which constraints count it, and which volumes reach it.
func (s *search) appendAdmissions(key []byte, choosers []*pod, node int) []byte {
	for _, p := range choosers {
		key = strconv.AppendBool(key, p.mayGoTo(node))
	}
	for _, k := range s.kinds {
		for _, constraint := range k.spreads {
			key = strconv.AppendBool(key, s.spreadsOver(constraint, s.nodes[node].Node))
		}
		if len(k.claims) > 0 && len(s.offered) > 0 {
			for _, claim := range k.claims {
				class := s.around.class(volume.GetPersistentVolumeClaimClass(s.claimByKey(claim)))
				key = strconv.AppendBool(key, class != nil && v1helper.MatchTopologySelectorTerms(class.AllowedTopologies, s.nodes[node].Labels))
			}
		}
	}
	if slices.ContainsFunc(s.kinds, func(k *kind) bool { return len(k.claims) > 0 }) {
		for _, pv := range s.offered {
			key = strconv.AppendBool(key, volume.CheckNodeAffinity(pv, s.nodes[node].Labels) == nil)
			for _, label := range zoneLabels {
				key = strconv.AppendBool(key, pv.Labels[label] == s.nodes[node].Labels[label])
			}
		}
	}
	return key
}

func (s *search) topologyKeys() []string {
	keys := sets.New[string]()
	for _, k := range s.kinds {
		for _, term := range slices.Concat(affinityTerms(k.spec), antiAffinityTerms(k.spec)) {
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
	return slices.ContainsFunc(keys, s.isPerNode) || slices.ContainsFunc(s.kinds, func(k *kind) bool {
		return k.tiesNode || len(k.scarce) > 0 || len(schedutil.GetHostPorts(k.spec)) > 0 || len(inlineDisks(k.spec)) > 0
	})
}

// twins is nodes that are interchangeable at this point of the search: of one sort, and with like pods on them.
type twins struct{ first, count int }

// survey groups the nodes, and returns a key that is equal for positions with the same futures.
func (s *search) survey(at position) (groups []twins, key string) {
	byLook := map[int]twins{}
	var look []byte
	var contents []int
	for node := range s.nodes {
		contents = contents[:0]
		haunted := false // by a pod that has ended, and that the goal remembers
		for _, p := range s.on[node] {
			if marked := s.goal.remembers(s, p); s.present[p.index] {
				contents = append(contents, 2*s.class[p.index]+boolNumber(marked))
			} else {
				haunted = haunted || marked
				if p.kind.tiesNode { // its volume has stayed
					contents = append(contents, -1-s.class[p.index])
				}
			}
		}
		slices.Sort(contents)
		look = appendNumbers(appendNumbers(look[:0], s.sort[node], boolNumber(haunted)), contents...)
		number := s.looks.of(look)
		group, seen := byLook[number]
		if !seen {
			group.first = node
		}
		group.count++
		byLook[number] = group
	}
	state := appendNumbers(nil, at.wave, at.next, len(at.waiting))
	for _, p := range at.waiting {
		state = appendNumbers(state, s.class[p.index])
	}
	for _, number := range slices.Sorted(maps.Keys(byLook)) {
		groups, state = append(groups, byLook[number]), appendNumbers(state, number, byLook[number].count)
	}
	slices.SortFunc(groups, func(a, b twins) int { return a.first - b.first })
	for _, k := range s.kinds {
		for _, claim := range k.claims {
			state = fmt.Appendf(state, "%q", s.claimByKey(claim).Spec.VolumeName)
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
