package filter

import (
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	fwk "k8s.io/kube-scheduler/framework"
)

// Domain is the nodes that have one value of a topology key.
type Domain struct{ Key, Value string }

// DomainOf returns a node's topology domain, if it has the label.
func DomainOf(node *corev1.Node, key string) (Domain, bool) {
	value, has := node.Labels[key]
	return Domain{key, value}, has
}

// Selects reports whether an affinity or anti-affinity term selects the pod.
func (s *Objects) Selects(term *fwk.AffinityTerm, pod *corev1.Pod) bool {
	return term.Matches(pod, s.namespaceLabels(pod.Namespace))
}

// SelectsAll reports whether the pod is one that the terms of a required affinity ask for: it must meet them all.
func (s *Objects) SelectsAll(terms []fwk.AffinityTerm, pod *corev1.Pod) bool {
	for i := range terms {
		if !s.Selects(&terms[i], pod) {
			return false
		}
	}
	return len(terms) > 0
}

// surveyNeighbours notes, for every domain, the pods that repel this one and whether one attracts it.
func (e *explainer) surveyNeighbours() {
	if e.repellers != nil {
		return
	}
	e.repellers, e.companion = map[Domain][]cause{}, map[Domain]bool{}
	own, err := NewPodInfo(e.pod)
	if err != nil {
		return // the pre-filter has said so
	}
	e.attractions = own.GetRequiredAffinityTerms()
	for _, node := range e.Snapshot.Nodes {
		for _, other := range node.GetPods() {
			name := e.nameOf(other.GetPod())
			if !e.noteRepulsion(own, other, node.Node(), "its anti-affinity (%s) on %s keeps it from", name) {
				e.noteRepulsion(other, own, node.Node(), "is repelled by the anti-affinity (%s) on %s of", name)
			}
			if e.Objects.SelectsAll(e.attractions, other.GetPod()) {
				for _, term := range e.attractions {
					if d, has := DomainOf(node.Node(), term.TopologyKey); has {
						e.companion[d] = true
					}
				}
			}
		}
	}
}

func (e *explainer) noteRepulsion(owner, target fwk.PodInfo, node *corev1.Node, format, name string) (noted bool) {
	for _, term := range owner.GetRequiredAntiAffinityTerms() {
		d, has := DomainOf(node, term.TopologyKey)
		if !has || !e.Objects.Selects(&term, target.GetPod()) {
			continue
		}
		noted = true
		if len(e.repellers[d]) < maxRepellers {
			e.repellers[d] = append(e.repellers[d], cause{fmt.Sprintf(format, term.Selector, term.TopologyKey), name})
		}
	}
	return noted
}

// maxRepellers bounds the pods noted for one domain, which are gone through again for each of its nodes.
const maxRepellers = 16

func (e *explainer) repelledFrom(node *corev1.Node) []cause {
	e.surveyNeighbours()
	var causes []cause
	for _, key := range slices.Sorted(maps.Keys(node.Labels)) {
		causes = append(causes, e.repellers[Domain{key, node.Labels[key]}]...)
	}
	return causes
}

func (e *explainer) missingCompanions(node *corev1.Node) []cause {
	e.surveyNeighbours()
	// The first of a group of pods that attract each other may go anywhere.
	first := len(e.companion) == 0 && e.Objects.SelectsAll(e.attractions, e.pod)
	var causes []cause
	for _, term := range e.attractions {
		switch d, has := DomainOf(node, term.TopologyKey); {
		case !has:
			causes = append(causes, cause{what: "its pod affinity needs the node label " + term.TopologyKey})
		case !first && !e.companion[d]:
			causes = append(causes,
				cause{
					what: fmt.Sprintf("its pod affinity finds no pod with %s on the same %s",
						term.Selector, term.TopologyKey),
				})
		}
	}
	return causes
}

// spreadCount is how the pods that a constraint counts lie over its domains.
type spreadCount struct {
	Spread
	counts map[string]int
	least  int
	text   string
}

func (e *explainer) skews(node *corev1.Node) []cause {
	if e.spreads == nil {
		for _, s := range SpreadsOf(e.pod) {
			e.spreads = append(e.spreads, e.countSpread(s))
		}
	}
	var causes []cause
	for _, s := range e.spreads {
		value, has := node.Labels[s.TopologyKey]
		if !has {
			causes = append(causes, cause{what: "its spread constraint needs the node label " + s.TopologyKey})
			continue
		}
		skew := s.counts[value] - s.least
		if s.selectsOwner() {
			skew++
		}
		if skew > int(s.MaxSkew) {
			causes = append(causes, cause{s.text, fmt.Sprintf("%d in %s", skew, value)})
		}
	}
	return causes
}

func (e *explainer) countSpread(s Spread) spreadCount {
	counted := spreadCount{Spread: s, counts: map[string]int{}}
	for _, node := range e.Snapshot.Nodes {
		if !e.SpreadsOver(s, node.Node()) {
			continue
		}
		n := 0
		for _, other := range node.GetPods() {
			if s.Selects(other.GetPod()) && other.GetPod().DeletionTimestamp == nil {
				n++
			}
		}
		counted.counts[node.Node().Labels[s.TopologyKey]] += n
	}
	if len(counted.counts) >= s.MinDomainCount() {
		counted.least = slices.Min(slices.Collect(maps.Values(counted.counts)))
	}
	counted.text = counted.word()
	return counted
}

// word names the emptiest domain too, since it is often the culprit: one that the pod cannot go to.
func (s spreadCount) word() string {
	floor := fmt.Sprintf("%d of minDomains %d exist", len(s.counts), s.MinDomainCount())
	if len(s.counts) >= s.MinDomainCount() {
		values := slices.Sorted(maps.Keys(s.counts))
		emptiest := values[slices.IndexFunc(values, func(value string) bool { return s.counts[value] == s.least })]
		floor = fmt.Sprintf("%s holds %d", emptiest, s.least)
	}
	return fmt.Sprintf("its spread (%s) over %s has maxSkew %d, and as %s the skew would be",
		s.selector, s.TopologyKey, s.MaxSkew, floor)
}
