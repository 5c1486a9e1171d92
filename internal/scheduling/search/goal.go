package search

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	fwk "k8s.io/kube-scheduler/framework"

	"github.com/podfit/podfit/internal/scheduling"
)

// Goal is a property of a placement. Goals name pods by their indexes in the record.
type Goal func(*Replay) *goalState

type role uint8

const (
	subject role = 1 << iota
	object
)

// goalState is what a search needs to know of a goal.
type goalState struct {
	// proven is true if the goal holds for a reason that needs no search.
	proven bool
	pods   []*pod
	roles  []role
	// What the goal sees of nodes: single nodes, zones, or which are forbidden.
	local, zonal bool
	forbidden    []bool

	brokenBy    func(s *search, p *pod, node int) bool
	brokenAtEnd func(s *search) bool
	// safe reports that no future of this position breaks the goal.
	safe func(s *search) bool
	// remembers marks the pods that matter for more than being on their node now.
	remembers func(s *search, p *pod) bool
	// score is higher for the nodes that are likelier to break the goal. It only orders the search.
	score func(s *search, p *pod, node int) int
}

func (r *Replay) newInvariant(subjects, objects []int) *goalState {
	a := &goalState{
		roles:    make([]role, len(r.record.Pods)),
		brokenBy: func(*search, *pod, int) bool { return false }, brokenAtEnd: func(*search) bool { return false },
		safe: func(*search) bool { return false }, remembers: func(*search, *pod) bool { return false },
	}
	for _, i := range subjects {
		a.roles[i] |= subject
	}
	for _, i := range objects {
		a.roles[i] |= object
	}
	a.pods = slices.DeleteFunc(slices.Clone(r.pods), func(p *pod) bool { return !a.judges(p) })
	return a
}

func (a *goalState) judges(p *pod) bool       { return a.roles[p.index] != 0 }
func (a *goalState) has(p *pod, as role) bool { return a.roles[p.index]&as != 0 }

func (a *goalState) with(as role) []*pod {
	return slices.DeleteFunc(slices.Clone(a.pods), func(p *pod) bool { return !a.has(p, as) })
}

func all(pods []*pod, test func(*pod) bool) bool {
	return !slices.ContainsFunc(pods, func(p *pod) bool { return !test(p) })
}

// count is how many pods with the role are on the node now, besides p.
func (s *search) count(node int, as role, p *pod) int {
	n := 0
	for _, other := range s.on[node] {
		if other != p && s.present[other.index] && s.goal.has(other, as) {
			n++
		}
	}
	return n
}

// reached marks the nodes that some of the pods may go to.
func (r *Replay) reached(pods []*pod) []bool {
	nodes, done := make([]bool, len(r.Nodes)), map[int]bool{}
	for _, p := range pods {
		for node := 0; !done[p.domainID] && node < len(nodes); node++ {
			nodes[node] = nodes[node] || p.mayGoTo(node)
		}
		done[p.domainID] = true
	}
	return nodes
}

// KeepOff holds if none of the pods is on a forbidden node.
func KeepOff(pods []int, forbids func(scheduling.Node) bool) Goal {
	return func(r *Replay) *goalState {
		forbidden := make([]bool, len(r.Nodes))
		for i, node := range r.Nodes {
			forbidden[i] = forbids(node)
		}
		var suspects []int
		for _, p := range r.newInvariant(pods, nil).pods {
			for node := range r.Nodes {
				if forbidden[node] && p.mayGoTo(node) {
					suspects = append(suspects, p.index)
					break
				}
			}
		}
		a := r.newInvariant(suspects, nil)
		a.proven, a.forbidden = len(suspects) == 0, forbidden
		a.brokenBy = func(_ *search, p *pod, node int) bool { return a.judges(p) && forbidden[node] }
		a.score = func(_ *search, p *pod, node int) int { return boolNumber(forbidden[node] == a.judges(p)) }
		return a
	}
}

// AtMostPerNode holds if no node has more than limit of the pods at one time.
func AtMostPerNode(pods []int, limit int) Goal {
	return func(r *Replay) *goalState {
		a := r.newInvariant(pods, nil)
		classes, ceiling := classesOf(a.pods), r.newCeiling()
		a.local, a.proven = true, true
		roomy := make([]bool, len(r.Nodes))
		for node := range r.Nodes {
			roomy[node] = len(a.pods) > limit && ceiling.on(node, classes) > limit
			a.proven = a.proven && !roomy[node]
		}
		a.brokenBy = func(s *search, _ *pod, node int) bool { return s.count(node, subject, nil) > limit }
		a.score = func(s *search, p *pod, node int) int {
			if !a.judges(p) || !roomy[node] {
				return 0
			}
			return 1 + s.count(node, subject, nil)
		}
		return a
	}
}

// AcrossZones holds if the pods cover at least so many zones.
func AcrossZones(pods []int, zones int) Goal {
	return func(r *Replay) *goalState {
		a := r.newInvariant(pods, nil)
		zoneOf, size := make([]string, len(r.Nodes)), map[string]int{}
		for node, reached := range r.reached(a.pods) {
			zoneOf[node] = r.Nodes[node].Labels[corev1.LabelTopologyZone]
			size[zoneOf[node]] += boolNumber(reached)
		}
		covered := func(s *search) []string {
			var found []string
			for _, p := range s.placed {
				if zone := zoneOf[s.node[p.index]]; a.judges(p) && zone != "" && !slices.Contains(found, zone) {
					found = append(found, zone)
				}
			}
			return found
		}
		a.zonal = true
		a.proven = slices.ContainsFunc(classesOf(a.pods), func(k *podClass) bool {
			return all(k.pods, a.judges) && r.fewestZones(k) >= zones
		})
		a.safe = func(s *search) bool { return len(covered(s)) >= zones }
		a.brokenAtEnd = func(s *search) bool { return !a.safe(s) }
		a.remembers = func(_ *search, p *pod) bool { return a.judges(p) }
		a.score = func(s *search, p *pod, node int) int {
			if a.judges(p) && (zoneOf[node] == "" || slices.Contains(covered(s), zoneOf[node])) {
				return len(r.Nodes) + 1
			}
			return size[zoneOf[node]]
		}
		return a
	}
}

// Apart holds if none of the pods is on a node at the same time as another that is among the others.
func Apart(pods, others []int) Goal {
	return func(r *Replay) *goalState {
		a := r.newInvariant(pods, others)
		meeting := r.meetingPlaces(classesOf(a.with(subject)), classesOf(a.with(object)))
		a.local, a.proven = true, !slices.Contains(meeting, true)
		meets := func(s *search, p *pod, node int) bool {
			return a.has(p, subject) && s.count(node, object, p) > 0 ||
				a.has(p, object) && s.count(node, subject, p) > 0
		}
		a.brokenBy = meets
		a.score = func(s *search, p *pod, node int) int {
			return 2*boolNumber(meets(s, p, node)) + boolNumber(meeting[node] == a.judges(p))
		}
		return a
	}
}

// meetingPlaces marks the nodes where nothing plainly keeps a pod of one side from a pod of the other.
func (r *Replay) meetingPlaces(these, those []*podClass) []bool {
	meeting, ceiling := make([]bool, len(r.Nodes)), r.newCeiling()
	for _, a := range these {
		for _, b := range those {
			if !slices.ContainsFunc(a.pods, func(p *pod) bool { return slices.ContainsFunc(b.pods, p.overlaps) }) {
				continue
			}
			pair := slices.Compact([]*podClass{a, b})
			for node := range meeting {
				meeting[node] = meeting[node] || a.reach[node] > 0 && b.reach[node] > 0 && !r.excludes(a, b, node) &&
					ceiling.on(node, pair) > 1
			}
		}
	}
	return meeting
}

// Alongside holds if each of the pods is, at some time, on a node with another that is among the others.
func Alongside(pods, others []int) Goal {
	return func(r *Replay) *goalState {
		whole := r.newInvariant(pods, others)
		var suspects []int
		for _, k := range classesOf(whole.with(subject)) {
			if !r.joinsOnly(k, whole) {
				for _, p := range k.pods {
					if whole.has(p, subject) {
						suspects = append(suspects, p.index)
					}
				}
			}
		}
		a := r.newInvariant(suspects, others)
		a.local, a.proven = true, len(suspects) == 0
		a.remembers = func(s *search, p *pod) bool { return a.has(p, subject) && !s.hasCompany(p) }
		a.brokenAtEnd = func(s *search) bool {
			return slices.ContainsFunc(s.placed, func(p *pod) bool { return a.remembers(s, p) })
		}
		a.safe = r.companyEverywhere(a)
		hosts := r.reached(a.with(object))
		a.score = func(s *search, p *pod, node int) int {
			if a.has(p, subject) {
				return 2*boolNumber(!hosts[node]) + boolNumber(s.count(node, object, p) == 0)
			}
			return boolNumber(s.count(node, object, p) > 0 || s.count(node, subject, p) == 0)
		}
		return a
	}
}

// joinsOnly reports whether the class's affinity admits it only to a node that has one of the goal's objects.
func (r *Replay) joinsOnly(k *podClass, a *goalState) bool {
	sameNode := slices.ContainsFunc(k.info.GetRequiredAffinityTerms(), func(term fwk.AffinityTerm) bool {
		return r.IsPerNode(term.TopologyKey)
	})
	return sameNode && !k.unscheduled && !r.attracts(k, k) &&
		!slices.ContainsFunc(r.classes, func(other *podClass) bool {
			return r.attracts(other, k) && slices.ContainsFunc(other.pods, func(p *pod) bool {
				return !a.has(p, object)
			})
		})
}

func (s *search) hasCompany(p *pod) bool {
	return slices.ContainsFunc(s.on[s.node[p.index]], func(other *pod) bool {
		return other != p && s.goal.has(other, object) && s.since[other.index] <= p.until &&
			s.since[p.index] <= other.until
	})
}

// companyEverywhere makes the test that every node a subject may go to has lasting company, or is sure to get it in
// time.
func (r *Replay) companyEverywhere(a *goalState) func(*search) bool {
	subjects := a.with(subject)
	wanted, firstEnd := r.reached(subjects), scheduling.Forever
	for _, p := range subjects {
		firstEnd = min(firstEnd, p.until)
	}
	stays := func(p *pod) bool { return a.roles[p.index] == object && p.until == scheduling.Forever }
	for _, p := range a.pods {
		if stays(p) && p.node != nowhere && p.from <= firstEnd {
			wanted[p.node] = false
		}
	}
	for _, k := range classesOf(a.pods) {
		if all(k.pods, stays) && k.pods[0].from <= firstEnd && r.sureNodes(k) == k.nodesInReach() {
			for node, count := range k.reach {
				wanted[node] = wanted[node] && count == 0
			}
		}
	}
	return func(s *search) bool {
		for node, isWanted := range wanted {
			if isWanted && !slices.ContainsFunc(s.on[node], func(p *pod) bool {
				return stays(p) && s.since[p.index] <= firstEnd
			}) {
				return false
			}
		}
		return true
	}
}
