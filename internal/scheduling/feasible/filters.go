// Package feasible asks the scheduler's own filter plugins about a cluster that need not exist: whether a pod fits,
// why it does not, and whether any placement that they allow breaks an expectation.
package feasible

import (
	"context"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"
	corev1helpers "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/klog/v2"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/feature"

	"github.com/podfit/podfit/internal/scheduling"
)

// quiet discards what the plugins log about trials that never happened.
var quiet klog.Logger

// Cluster is what the filters look at.
type Cluster struct {
	Nodes []scheduling.Node
	// Pods are bound and unfinished. Those on other nodes than Nodes are ignored.
	Pods []*corev1.Pod
	// Surroundings are Namespaces, StorageClasses, PersistentVolumes and PersistentVolumeClaims.
	Surroundings []runtime.Object
}

// Filters answers questions about one Cluster, once for all like pods. It is not safe for concurrent use.
type Filters struct {
	nodes    []scheduling.Node
	board    *board
	around   *surroundings
	features feature.Features
	plugins  []filter

	// repelledKeys are the label keys that the anti-affinity of bound pods reads.
	repelledKeys   sets.Set[string]
	fits, preempts map[string]bool
	explanations   map[string]string
}

// NewFilters needs no API server and starts no goroutine.
func NewFilters(ctx context.Context, cluster Cluster) (*Filters, error) {
	around, err := newSurroundings(cluster.Surroundings)
	if err != nil {
		return nil, err
	}
	f := &Filters{
		nodes: cluster.Nodes, board: newBoard(cluster.Nodes), around: around, features: schedulerFeatures(),
		repelledKeys: sets.New[string](), fits: map[string]bool{}, preempts: map[string]bool{}, explanations: map[string]string{},
	}
	if err := f.seat(cluster.Pods); err != nil {
		return nil, err
	}
	if f.plugins, err = newPlugins(klog.NewContext(ctx, quiet), f.board, around, f.features); err != nil {
		return nil, err
	}
	return f, nil
}

// seat puts bound pods on their nodes.
func (f *Filters) seat(pods []*corev1.Pod) error {
	for _, pod := range pods {
		node, found := f.board.index[pod.Spec.NodeName]
		if !found {
			continue
		}
		info, err := newPodInfo(pod)
		if err != nil {
			return err
		}
		f.board.add(info, node)
		selectorKeys(pod, f.repelledKeys)
	}
	return nil
}

// Fits reports whether some node passes every filter.
func (f *Filters) Fits(ctx context.Context, pod *corev1.Pod) (bool, error) {
	return answer(ctx, f, f.fits, pod, func(ctx context.Context, c *cycle) (bool, error) {
		passes := func(node fwk.NodeInfo) bool { return c.passes(ctx, node) }
		return len(heldBack(pod)) == 0 && slices.ContainsFunc(f.board.nodes, passes), nil
	})
}

// FitsByPreemption reports whether some node passes once its pods of lower priority are gone. A pod whose
// preemptionPolicy is Never removes none.
func (f *Filters) FitsByPreemption(ctx context.Context, pod *corev1.Pod) (bool, error) {
	return answer(ctx, f, f.preempts, pod, func(ctx context.Context, c *cycle) (bool, error) {
		if len(heldBack(pod)) > 0 || len(c.everywhere) > 0 {
			return false, nil
		}
		for _, node := range f.board.nodes {
			status := c.firstRejection(ctx, node)
			if status == nil {
				return true, nil
			}
			victims := victimsOf(pod, node)
			if status.Code() != fwk.Unschedulable || len(victims) == 0 {
				continue
			}
			after, emptied, err := c.without(ctx, victims, node)
			if err != nil {
				return false, err
			}
			if after.passes(ctx, emptied) {
				return true, nil
			}
		}
		return false, nil
	})
}

func victimsOf(pod *corev1.Pod, node fwk.NodeInfo) []fwk.PodInfo {
	if policy := pod.Spec.PreemptionPolicy; policy != nil && *policy == corev1.PreemptNever {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(node.GetPods()), func(other fwk.PodInfo) bool {
		return corev1helpers.PodPriority(other.GetPod()) >= corev1helpers.PodPriority(pod)
	})
}

// heldBack says why the scheduler would not even try the pod.
func heldBack(pod *corev1.Pod) []string {
	var reasons []string
	for _, gate := range pod.Spec.SchedulingGates {
		reasons = append(reasons, "held by scheduling gate "+gate.Name)
	}
	for _, claim := range pod.Spec.ResourceClaims {
		reasons = append(reasons, "resource claim "+claim.Name+" needs a device, and no node offers one")
	}
	return reasons
}

// answer runs ask, unless known has the answer for a like pod.
func answer[T any](ctx context.Context, f *Filters, known map[string]T, pod *corev1.Pod,
	ask func(context.Context, *cycle) (T, error),
) (T, error) {
	var none T
	keys := f.repelledKeys.Clone()
	selectorKeys(pod, keys)
	shape, err := shapeOf(pod, keys)
	if err != nil {
		return none, err
	}
	shape += strings.Join(claimNames(pod), ",")
	if value, found := known[shape]; found {
		return value, nil
	}
	ctx = klog.NewContext(ctx, quiet)
	c, err := begin(ctx, f.plugins, pod, f.board.nodes)
	if err != nil {
		return none, err
	}
	value, err := ask(ctx, c)
	if err != nil {
		return none, err
	}
	known[shape] = value
	return value, nil
}
