package search

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/podfit/podfit/internal/scheduling/filter"

	"k8s.io/klog/v2"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/names"

	"github.com/podfit/podfit/internal/scheduling"
)

// Budget is the number of steps after which a search gives up. Asking the filters about a pod costs one for each node
// and each pod placed, and stepsPerQuestion besides. Steps, unlike seconds, are the same on every machine.
const (
	Budget           = 6_000_000
	stepsPerQuestion = 100
)

// ErrUnproven says that the budget was spent before the goal was either broken or shown to hold.
var ErrUnproven = errors.New("the search budget is spent")

// Counterexample is an allowed placement that breaks a goal, as far as it takes to break it.
type Counterexample struct {
	// Pods is the record's pods, each with the node and the first wave that it has here. Those that play no part have
	// no node.
	Pods []scheduling.Pod
	// Order indexes the pods that play a part, in the order of placement, and then those that found no node.
	Order []int
}

// Break looks for an allowed placement that breaks the goal. It returns nil if there is none.
func (r *Replay) Break(ctx context.Context, goal Goal) (*Counterexample, error) {
	ctx = klog.NewContext(ctx, quiet)
	goalState := goal(r)
	if goalState.proven {
		return nil, nil
	}
	near := r.bearingOn(goalState.pods, r.influences)
	wide := r.bearingOn(goalState.pods, func(a, b *podClass) bool { return r.influences(a, b) || starves(a, b) })
	if len(near) < len(wide) {
		// Pods that only take room are many, and seldom matter. Without them every choice is still there, and a pod is
		// also let stay Pending if they could have filled all its nodes. What holds then, holds with them.
		loose := r.newSearch(goalState, near)
		for _, k := range near {
			loose.fillable[k.id] = r.fillable(k, true)
		}
		if found, err := loose.run(ctx); found == nil && !errors.Is(err, ErrUnproven) {
			return nil, err
		}
	}
	return r.newSearch(goalState, wide).run(ctx)
}

// search walks depth first through the choices for some of the replay's pods. It leaves the snapshot as it found it.
type search struct {
	*Replay
	goal    *goalState
	classes []*podClass
	pods    []*pod
	filters [2][]filter.Plugin // for pods without live claims, and with
	// fillable is, by class, how many nodes pods outside the search may have filled.
	fillable []int

	group      []int // by pod
	sort       []int // by node
	local      bool
	nodeStates scheduling.Numbering
	seen       map[string]bool
	steps      int

	on      [][]*pod // by node, those that have ended too
	placed  []*pod
	node    []int  // by pod
	since   []int  // by pod: the wave in which it was placed
	present []bool // by pod
	found   *Counterexample
}

// position is how far the replay has come.
type position struct {
	wave    int // index into waves
	next    int // index into pods
	waiting []*pod
}

func (r *Replay) newSearch(goal *goalState, classes []*podClass) *search {
	size := len(r.record.Pods)
	changing := []string{
		names.NodePorts, names.NodeResourcesFit, names.VolumeRestrictions, names.PodTopologySpread,
		names.InterPodAffinity,
	}
	s := &search{
		Replay: r, goal: goal, classes: classes, fillable: make([]int, len(r.classes)),
		nodeStates: scheduling.Numbering{},
		seen:       map[string]bool{},
		pods: slices.DeleteFunc(slices.Clone(r.pods), func(p *pod) bool {
			return !slices.Contains(classes, p.class)
		}),
		filters: [2][]filter.Plugin{
			r.Only(changing...), r.Only(append(changing, names.VolumeBinding, names.VolumeZone)...),
		},
		group: make([]int, size), node: slices.Repeat([]int{nowhere}, size), since: make([]int, size),
		present: make([]bool, size),
		sort:    make([]int, len(r.Nodes)), on: make([][]*pod, len(r.Nodes)),
	}
	s.classifyNodes(s.groupPods())
	return s
}

func (s *search) run(ctx context.Context) (*Counterexample, error) {
	err := s.visit(ctx, position{})
	return s.found, err
}

// visit tries every future of a position, until one breaks the goal.
func (s *search) visit(ctx context.Context, at position) error {
	if at.wave == len(s.waves) || !slices.ContainsFunc(at.waiting, s.goal.judges) &&
		!slices.ContainsFunc(s.pods[at.next:], s.goal.judges) {
		if s.goal.brokenAtEnd(s) {
			s.found = s.counterexample(true)
		}
		return nil
	}
	if s.goal.safe(s) {
		return nil
	}
	arriving := at.next < len(s.pods) && s.pods[at.next].from <= s.waves[at.wave]
	switch {
	case arriving && s.pods[at.next].node != nowhere:
		return s.try(ctx, s.pods[at.next], s.pods[at.next].node, position{at.wave, at.next + 1, at.waiting})
	case !arriving && len(at.waiting) == 0:
		return s.endWave(ctx, at)
	}
	groups, key := s.groupNodes(at)
	if s.seen[key] {
		return s.spend((len(s.Nodes) + len(s.placed) + stepsPerQuestion) / 4) // a survey alone is cheaper
	}
	s.seen[key] = true
	if !arriving {
		return s.retry(ctx, at, groups)
	}
	p := s.pods[at.next]
	at.next++
	if done, err := s.choose(ctx, p, groups, at); done || err != nil {
		return err
	}
	at.waiting = append(slices.Clone(at.waiting), p)
	return s.visit(ctx, at)
}

func (s *search) spend(steps int) error {
	if s.steps += steps; s.steps > Budget {
		return ErrUnproven
	}
	return nil
}

// retry places the oldest waiting pod that fits, or ends the wave if none does.
func (s *search) retry(ctx context.Context, at position, groups []nodeClass) error {
	stuck := map[int]bool{}
	for i, p := range at.waiting {
		if stuck[s.group[p.index]] {
			continue
		}
		rest := position{at.wave, at.next, slices.Delete(slices.Clone(at.waiting), i, i+1)}
		if done, err := s.choose(ctx, p, groups, rest); done || err != nil {
			return err
		}
		stuck[s.group[p.index]] = true
	}
	return s.endWave(ctx, at)
}

// choose tries the pod on one node of each group that passes. done is false if the pod may also get no node.
func (s *search) choose(ctx context.Context, p *pod, groups []nodeClass, then position) (done bool, err error) {
	if err := s.spend(len(s.Nodes) + len(s.placed) + stepsPerQuestion); err != nil {
		return false, err
	}
	c, err := filter.PreFilter(ctx, s.filters[boolNumber(len(p.class.claims) > 0)], p.info.GetPod(), s.Snapshot.Nodes)
	if err != nil {
		return false, err
	}
	var options []int
	passing, sorts := 0, map[int]bool{}
	for _, group := range groups {
		if node := group.first; p.mayGoTo(node) && c.Passes(ctx, s.Snapshot.Nodes[node]) {
			if passing += group.count; s.local || !sorts[s.sort[node]] {
				options, sorts[s.sort[node]] = append(options, node), true
			}
		}
	}
	// The goal's favourites first, then the fullest nodes: packing leaves room for mischief elsewhere.
	slices.SortStableFunc(options, func(a, b int) int {
		return cmp.Or(cmp.Compare(s.goal.score(s, p, b), s.goal.score(s, p, a)),
			cmp.Compare(len(s.on[b]), len(s.on[a])))
	})
	for _, node := range options {
		if err := s.try(ctx, p, node, then); err != nil || s.found != nil {
			return true, err
		}
	}
	return passing > s.fillable[p.class.id], nil
}

// try places the pod, goes on from there, and takes the pod back.
func (s *search) try(ctx context.Context, p *pod, node int, then position) error {
	unbind, err := s.bind(p.class, s.Nodes[node].Node)
	s.Snapshot.Add(p.info, node)
	s.on[node], s.placed = append(s.on[node], p), append(s.placed, p)
	s.node[p.index], s.since[p.index], s.present[p.index] = node, s.waves[then.wave], true
	switch {
	case err != nil:
	case s.goal.brokenBy(s, p, node):
		s.found = s.counterexample(false)
	default:
		err = s.visit(ctx, then)
	}
	s.on[node], s.placed = s.on[node][:len(s.on[node])-1], s.placed[:len(s.placed)-1]
	s.node[p.index], s.present[p.index] = nowhere, false
	if undone := errors.Join(s.Snapshot.Remove(p.info, node), unbind()); undone != nil {
		return undone
	}
	return err
}

// endWave lets the pods that end with this wave go, and goes on to the next.
func (s *search) endWave(ctx context.Context, at position) error {
	if at.wave++; at.wave == len(s.waves) {
		return s.visit(ctx, at)
	}
	over := func(p *pod) bool { return p.until < s.waves[at.wave] }
	at.waiting = slices.DeleteFunc(slices.Clone(at.waiting), over)
	leaving := slices.DeleteFunc(slices.Clone(s.placed), func(p *pod) bool { return !s.present[p.index] || !over(p) })
	for _, p := range leaving {
		s.present[p.index] = false
		if err := s.Snapshot.Remove(p.info, s.node[p.index]); err != nil {
			return err
		}
	}
	err := s.visit(ctx, at)
	for _, p := range leaving {
		s.present[p.index] = true
		s.Snapshot.Add(p.info, s.node[p.index])
	}
	return err
}

// counterexample records the present placement. If it is complete, the goal's pods that have no node found none.
func (s *search) counterexample(complete bool) *Counterexample {
	found := &Counterexample{Pods: slices.Clone(s.record.Pods)}
	for i := range found.Pods {
		p, moved := &found.Pods[i], *found.Pods[i].Pod
		p.Pod, p.Reason, moved.Spec.NodeName = &moved, "", ""
		if s.node[i] != nowhere {
			moved.Spec.NodeName, p.From = s.Nodes[s.node[i]].Name, s.since[i]
		}
	}
	for _, p := range s.placed {
		found.Order = append(found.Order, p.index)
	}
	for _, p := range s.goal.pods {
		if complete && s.node[p.index] == nowhere {
			found.Order, found.Pods[p.index].Reason = append(found.Order, p.index), "no node is left for it"
		}
	}
	return found
}
