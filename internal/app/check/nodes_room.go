package check

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"
	resourcehelper "k8s.io/component-helpers/resource"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/names"
	schedutil "k8s.io/kubernetes/pkg/scheduler/util"

	"github.com/podfit/podfit/internal/model/result"
	"github.com/podfit/podfit/internal/scheduling/filter"
	"github.com/podfit/podfit/internal/util/phrase"
)

const (
	replicasDoNotFit  = "replicas-do-not-fit"
	jobNeedsSpareNode = "job-needs-spare-node"

	// maxReplicas and maxNeighbours bound the work for one workload, which keeps a check linear.
	maxReplicas   = 1000
	maxNeighbours = 50
)

// obstacles word the refusals of the filters that depend on other pods.
var obstacles = []struct{ plugin, field, what, fix string }{
	{
		names.InterPodAffinity, "affinity.podAntiAffinity", "required anti-affinity",
		"Add a node in a domain that has no such pod, or make the anti-affinity a preference.",
	},
	{names.NodePorts, "containers", "a host port in use", "Add nodes, or drop the host port."},
	{names.NodeResourcesFit, "containers", "too little room", "Add nodes, or request less."},
	{
		names.PodTopologySpread, "topologySpreadConstraints", "the spread constraint",
		"Let the constraint count only domains that can take the pod, with nodeTaintsPolicy: Honor and no higher " +
			"minDomains, or set whenUnsatisfiable to ScheduleAnyway.",
	},
}

// trial is one workload's attempt to place its pods. It remembers them, to leave the nodes as it found them.
type trial struct {
	*knownNodes
	placed []placedPod
}

type placedPod struct {
	info fwk.PodInfo
	node int
}

// missingRoom reports the workloads whose pods do not all fit, although the release's other pods make way for them.
func (k *knownNodes) missingRoom(ctx context.Context) error {
	explained := map[result.Checked]bool{}
	for _, f := range k.examined.Findings {
		if f.Severity == result.Error && f.Rule != hookNeedsLaterObject {
			explained[subject(f)] = true
		}
	}
	around := newNeighbours(k.workloads)
	for _, w := range k.workloads {
		if w.replicas == 0 || explained[identify(w.Object)] {
			continue
		}
		around.dropSharedSpreads(w)
		rivals := around.of(w)
		if w.replicas == 1 && len(rivals) == 0 { // that is fits-no-node
			continue
		}
		t := &trial{knownNodes: k}
		if err := errors.Join(t.judge(ctx, w, rivals), t.undo()); err != nil {
			return err
		}
	}
	return nil
}

func (t *trial) judge(ctx context.Context, w *workload, rivals []*workload) error {
	nodes, err := t.passing(ctx, w, w.reach.usable, t.filters.Plugins)
	if err != nil || len(nodes) == 0 { // other rules tell why not even an empty node will do
		return err
	}
	for _, rival := range rivals {
		if _, err := t.place(ctx, rival, t.outOfTheWay(rival, w)); err != nil {
			return err
		}
	}
	fitting, err := t.place(ctx, w, nodes)
	if err != nil {
		return err
	}
	if fitting == min(w.replicas, maxReplicas) {
		if fitting < w.replicas {
			t.examined.Skipped = append(t.examined.Skipped, result.Skip{
				What:   replicasDoNotFit + " on " + w.Ref() + " in " + w.File,
				Reason: fmt.Sprintf("only the first %d replicas were tried", maxReplicas),
			})
		}
		return nil
	}
	return t.explain(ctx, w, rivals, nodes, fitting)
}

// outOfTheWay orders a rival's nodes: first those that the workload cannot use, then from small to large.
func (t *trial) outOfTheWay(rival, w *workload) []int {
	cost := func(node int) int64 {
		if !w.reach.has(node) {
			return -1
		}
		return t.filters.Snapshot.Nodes[node].GetAllocatable().GetMemory()
	}
	return slices.SortedStableFunc(slices.Values(rival.reach.usable), func(a, b int) int {
		return cmp.Compare(cost(a), cost(b))
	})
}

// place puts each pod of a workload on the first of some nodes that takes it, and returns how many found one.
func (t *trial) place(ctx context.Context, w *workload, nodes []int) (int, error) {
	infos := t.filters.Snapshot.Nodes
	wanted := min(w.replicas, maxReplicas)
	if w.isDaemon {
		wanted = len(nodes)
	}
	var cycle *filter.Cycle
	for i := range wanted {
		var err error
		// Only these terms make the pre-filters look at the workload's own pods.
		if cycle == nil || !w.isDaemon && len(filter.AntiAffinityTerms(w.pod))+len(filter.HardSpreads(w.pod)) > 0 {
			if cycle, err = filter.PreFilter(ctx, t.filters.Plugins, w.pod, infos); err != nil {
				return 0, err
			}
		}
		at := slices.IndexFunc(nodes, func(node int) bool { return cycle.Passes(ctx, infos[node]) })
		if at < 0 {
			return i, nil
		}
		pod := *w.pod
		pod.Name, pod.Spec.NodeName = fmt.Sprint(len(t.placed)), infos[nodes[at]].Node().Name
		info, err := filter.NewPodInfo(&pod)
		if err != nil {
			return 0, err
		}
		t.filters.Snapshot.Add(info, nodes[at])
		t.placed = append(t.placed, placedPod{info, nodes[at]})
		if w.isDaemon {
			nodes = nodes[at+1:]
		} else if len(filter.HardSpreads(w.pod)) == 0 { // only a spread can take a refusal back
			nodes = nodes[at:]
		}
	}
	return wanted, nil
}

func (t *trial) undo() error {
	for _, pod := range t.placed {
		if err := t.filters.Snapshot.Remove(pod.info, pod.node); err != nil {
			return err
		}
	}
	return nil
}

func (t *trial) explain(ctx context.Context, w *workload, rivals []*workload, nodes []int, fitting int) error {
	var reasons []string
	var path, fix string
	for _, obstacle := range obstacles {
		left, err := t.passing(ctx, w, nodes, t.filters.Only(obstacle.plugin))
		if err != nil {
			return err
		}
		if len(left) < len(nodes) {
			reasons = append(reasons, obstacle.what+" rules out "+phrase.Count(len(nodes)-len(left), "node"))
			path, fix = cmp.Or(path, w.FieldPath(obstacle.field)), cmp.Or(fix, obstacle.fix)
		}
		nodes = left
	}
	id, message := replicasDoNotFit, fmt.Sprintf("the known nodes take only %d of %s", fitting,
		phrase.Count(w.replicas, "replica"))
	if w.transient {
		id, message = jobNeedsSpareNode, "no known node is left for its pod"
	}
	if len(rivals) > 0 {
		refs := make([]string, len(rivals))
		for i, rival := range rivals {
			refs[i] = rival.Ref()
		}
		message += " beside " + phrase.Some(refs, 3)
	}
	t.report(id, w, path, message+": "+strings.Join(reasons, ", and "), fix)
	return nil
}

// neighbours finds the workloads that stay on the nodes, and can be in another's way.
type neighbours struct {
	residents, daemons []*workload
	// labelled indexes them by their pods' labels, and repelling by a label that their anti-affinity needs.
	labelled, repelling map[label][]*workload
	onPort              map[int32][]*workload
}

func newNeighbours(workloads []*workload) *neighbours {
	n := &neighbours{
		labelled: map[label][]*workload{}, repelling: map[label][]*workload{}, onPort: map[int32][]*workload{},
	}
	for _, w := range workloads {
		if _, isHook := w.Hook(); isHook || w.transient || w.replicas == 0 && !w.isDaemon {
			continue
		}
		n.residents = append(n.residents, w)
		if w.isDaemon && requestsRoom(w) {
			n.daemons = append(n.daemons, w)
		}
		for key, value := range w.pod.Labels {
			n.labelled[label{key, value}] = append(n.labelled[label{key, value}], w)
		}
		for _, port := range schedutil.GetHostPorts(w.pod) {
			n.onPort[port.HostPort] = append(n.onPort[port.HostPort], w)
		}
	}
	for _, w := range n.residents {
		for _, term := range filter.AntiAffinityTerms(w.pod) {
			for _, l := range n.rarest(term.LabelSelector) {
				n.repelling[l] = append(n.repelling[l], w)
			}
		}
	}
	return n
}

// rarest returns the labels of which a selector needs one, for the requirement that the fewest workloads meet.
// Without such a requirement it returns the empty label, which stands for any.
func (n *neighbours) rarest(selector *metav1.LabelSelector) []label {
	best, fewest := []label{{}}, len(n.residents)+1
	consider := func(key string, values ...string) {
		var wanted []label
		count := 0
		for _, value := range values {
			wanted, count = append(wanted, label{key, value}), count+len(n.labelled[label{key, value}])
		}
		if count < fewest {
			best, fewest = wanted, count
		}
	}
	for _, key := range slices.Sorted(maps.Keys(selector.MatchLabels)) {
		consider(key, selector.MatchLabels[key])
	}
	for _, expression := range selector.MatchExpressions {
		if expression.Operator == metav1.LabelSelectorOpIn {
			consider(expression.Key, expression.Values...)
		}
	}
	return best
}

// matching returns the first other workloads whose pods have the labels that a selector asks for.
func (n *neighbours) matching(w *workload, selector *metav1.LabelSelector) []*workload {
	parsed, err := metav1.LabelSelectorAsSelector(selector)
	if err != nil {
		return nil
	}
	var found []*workload
	for _, l := range n.rarest(selector) {
		candidates := n.labelled[l]
		if l == (label{}) {
			candidates = n.residents
		}
		for _, other := range candidates {
			if other != w && parsed.Matches(labels.Set(other.pod.Labels)) {
				if found = append(found, other); len(found) == maxNeighbours {
					return found
				}
			}
		}
	}
	return found
}

// dropSharedSpreads removes the constraints that count other workloads too, whose pods could even the domains out.
func (n *neighbours) dropSharedSpreads(w *workload) {
	spec := &w.pod.Spec
	spec.TopologySpreadConstraints = slices.DeleteFunc(spec.TopologySpreadConstraints,
		func(c corev1.TopologySpreadConstraint) bool {
			return slices.ContainsFunc(n.matching(w, c.LabelSelector), func(other *workload) bool {
				return other.GetNamespace() == w.GetNamespace()
			})
		})
}

// of lists the workloads that may be in a workload's way, DaemonSets first. The filters decide whether they are.
func (n *neighbours) of(w *workload) []*workload {
	if hook, _ := w.Hook(); len(hook.Events) > 0 && sets.New("pre-install", "post-delete").HasAll(hook.Events...) {
		return nil
	}
	groups := [][]*workload{n.repelling[label{}]}
	for _, term := range filter.AntiAffinityTerms(w.pod) {
		groups = append(groups, n.matching(w, term.LabelSelector))
	}
	for _, key := range slices.Sorted(maps.Keys(w.pod.Labels)) {
		groups = append(groups, n.repelling[label{key, w.pod.Labels[key]}])
	}
	for _, port := range schedutil.GetHostPorts(w.pod) {
		groups = append(groups, n.onPort[port.HostPort])
	}
	if requestsRoom(w) {
		groups = append(groups, n.daemons)
		if w.transient && len(n.residents) <= maxNeighbours {
			groups = append(groups, slices.DeleteFunc(slices.Clone(n.residents), func(other *workload) bool {
				return !requestsRoom(other)
			}))
		}
	}
	var daemons, others []*workload
	for _, group := range groups {
		for _, other := range group[:min(len(group), maxNeighbours)] {
			list := &others
			if other.isDaemon {
				list = &daemons
			}
			mayBePreempted := w.pod.Spec.PriorityClassName != "" &&
				w.pod.Spec.PriorityClassName != other.pod.Spec.PriorityClassName
			if other != w && !mayBePreempted && len(*list) < maxNeighbours && !slices.Contains(*list, other) {
				*list = append(*list, other)
			}
		}
	}
	return append(daemons, others...)
}

func requestsRoom(w *workload) bool {
	return len(resourcehelper.PodRequests(w.pod, resourcehelper.PodResourcesOptions{})) > 0
}
