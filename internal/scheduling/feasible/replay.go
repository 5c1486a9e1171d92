package feasible

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/podfit/podfit/internal/scheduling/storage"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/klog/v2"
	fwk "k8s.io/kube-scheduler/framework"

	"github.com/podfit/podfit/internal/scheduling"
)

// nowhere is the node of a pod that has none.
const nowhere = -1

// Replay is an install with the scheduler's choices taken out of it. It is not safe for concurrent use.
//
// Wave by wave, the pods that have ended leave, and each new pod in turn goes to any node that passes the filters. One
// that fits nowhere waits: at the end of each wave the oldest waiting pod that fits is placed, until none does.
type Replay struct {
	*Filters
	record *scheduling.Record
	pods   []*pod // in the order of the replay
	kinds  []*kind
	waves  []int
	// offered are the volumes that no claim has yet, by name.
	offered []*corev1.PersistentVolume
	// perNode notes the label keys of which no two nodes have the same value.
	perNode map[string]bool
}

// pod is one pod of the replay.
type pod struct {
	index       int // in the record
	kind        *kind
	info        fwk.PodInfo
	from, until int
	// node is nowhere unless the pod has no choice.
	node int
	// domain holds the nodes that nothing lasting keeps it from. Pods with the same domainID share it.
	domain   []bool
	domainID int
}

func (p *pod) mayGoTo(node int) bool { return p.domain[node] && p.kind.reach[node] > 0 }

func (p *pod) overlaps(other *pod) bool { return p.from <= other.until && other.from <= p.until }

// kind is the pods of one workload that look the same to other pods.
type kind struct {
	id      int
	pods    []*pod
	spec    *corev1.Pod
	info    fwk.PodInfo
	spreads []spread
	// bypasses is true of pods that no filter is asked about, and early of those that are there before all others.
	bypasses, early bool
	// claims are those whose binding or use is settled only during the replay, as namespace/name.
	claims []string
	// tiesNode is set if one of them gets a volume on the node of its first pod.
	tiesNode bool
	requests map[corev1.ResourceName]int64
	// reach is, for each node, how many of the pods may go there.
	reach []int
	// scarce lists, for each node, the resources that other pods could leave too little of.
	scarce map[int][]corev1.ResourceName
}

// NewReplay prepares the searches over one record.
func NewReplay(ctx context.Context, record *scheduling.Record) (*Replay, error) {
	ctx = klog.NewContext(ctx, quiet)
	filters, err := NewFilters(ctx, Cluster{Nodes: record.Nodes, Surroundings: record.Surroundings})
	if err != nil {
		return nil, err
	}
	r := &Replay{Filters: filters, record: record, offered: filters.around.offered(), perNode: map[string]bool{}}
	if err := r.sortIntoKinds(); err != nil {
		return nil, err
	}
	if err := r.findDomains(ctx); err != nil {
		return nil, err
	}
	r.narrowByAffinity()
	r.findScarcity()
	r.fixForcedPods()
	return r, nil
}

// replayOrder is creation order, less the race between the controllers of different workloads, which would make
// verdicts differ from run to run: within a wave, workloads go in the order in which they were applied.
func replayOrder(record *scheduling.Record) []int {
	rank := map[scheduling.Workload]int{}
	for i, w := range record.Workloads {
		rank[w] = i + 1
	}
	order, ranks := make([]int, len(record.Pods)), make([]int, len(record.Pods))
	for i, p := range record.Pods {
		if order[i] = i; !p.Given {
			ranks[i] = 1 + rank[p.Workload]
		}
	}
	slices.SortStableFunc(order, func(a, b int) int {
		return cmp.Or(cmp.Compare(record.Pods[a].From, record.Pods[b].From), cmp.Compare(ranks[a], ranks[b]))
	})
	return order
}

func (r *Replay) sortIntoKinds() error {
	keys, users, waves := sets.New[string](), map[string]int{}, sets.New[int]()
	for _, recorded := range r.record.Pods {
		selectorKeys(recorded.Pod, keys)
		for _, name := range claimNames(recorded.Pod) {
			users[recorded.Namespace+"/"+name]++
		}
		if waves.Insert(recorded.From); recorded.Until != scheduling.Forever {
			waves.Insert(recorded.Until + 1)
		}
	}
	r.waves = sets.List(waves)
	kinds, early := map[string]*kind{}, true
	for _, i := range replayOrder(r.record) {
		recorded := r.record.Pods[i]
		node, placed := r.board.index[recorded.Spec.NodeName]
		bypasses := recorded.Given || recorded.Pinned
		if bypasses && (!placed || recorded.Reason != "") {
			continue // it never ran, and no choice would change that
		}
		early = early && recorded.Given
		spec := r.asCreated(recorded)
		info, err := newPodInfo(spec)
		if err != nil {
			return err
		}
		shape, err := shapeOf(spec, keys)
		if err != nil {
			return err
		}
		k := &kind{
			id: len(r.kinds), spec: spec, info: info, bypasses: bypasses, early: early && recorded.Until == scheduling.Forever,
			claims: r.liveClaims(spec, users),
		}
		key := fmt.Sprint(recorded.Workload.Kind, "/", recorded.Workload.Name, k.bypasses, k.early, k.claims, shape)
		if kinds[key] == nil {
			k.spreads, k.requests, k.reach = spreadsOf(spec), requestsOf(info), make([]int, len(r.nodes))
			k.tiesNode = slices.ContainsFunc(k.claims, func(key string) bool {
				claim := r.claimByKey(key)
				return r.around.waits(claim) && r.around.topologyKey(claim) == corev1.LabelHostname
			})
			kinds[key], r.kinds = k, append(r.kinds, k)
		}
		p := &pod{index: i, kind: kinds[key], info: info, from: recorded.From, until: recorded.Until, node: nowhere}
		if bypasses {
			p.node = node
		}
		r.pods, p.kind.pods = append(r.pods, p), append(p.kind.pods, p)
	}
	return nil
}

// asCreated is the pod without what happened to it in this run.
func (r *Replay) asCreated(recorded scheduling.Pod) *corev1.Pod {
	spec := &corev1.Pod{ObjectMeta: recorded.ObjectMeta, Spec: recorded.Spec}
	spec.DeletionTimestamp, spec.Spec.NodeName = nil, ""
	if recorded.Spec.NodeName != "" {
		// It was placed, so a claim that is missing now was there then, and has since gone with its hook or its pod.
		spec.Spec.ResourceClaims = nil
		spec.Spec.Volumes = slices.DeleteFunc(slices.Clone(spec.Spec.Volumes), func(v corev1.Volume) bool {
			name := storage.ClaimName(spec, &v)
			claim := r.around.claim(spec.Namespace, name)
			return name != "" && (claim == nil || claim.DeletionTimestamp != nil)
		})
	}
	// The tie of a DaemonSet's pod is kept in its domain, so that all its pods are of one kind. Spread reads the affinity.
	if soleNode(spec) != "" && len(hardSpreads(spec)) == 0 {
		affinity := *spec.Spec.Affinity
		affinity.NodeAffinity, spec.Spec.Affinity = nil, &affinity
	}
	return spec
}

// isPerNode reports whether a topology key makes each node a domain of its own, as the hostname does.
func (r *Replay) isPerNode(key string) bool {
	if known, found := r.perNode[key]; found {
		return known
	}
	values, labelled := sets.New[string](), 0
	for _, node := range r.nodes {
		if value, has := node.Labels[key]; has {
			values.Insert(value)
			labelled++
		}
	}
	r.perNode[key] = values.Len() == labelled
	return r.perNode[key]
}

func (r *Replay) hasLabel(node int, key string) bool {
	_, has := r.nodes[node].Labels[key]
	return has
}
