package deploy

import (
	"context"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	podutil "k8s.io/kubernetes/pkg/api/v1/pod"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/podfit/podfit/internal/cluster"
	"github.com/podfit/podfit/internal/placement/settle"
	"github.com/podfit/podfit/internal/scheduling"
)

// playOperators takes the next step of the operators that podfit stands in for. As a settle.Condition, it sees only a
// cluster that is otherwise at rest.
func (s *Installation) playOperators(ctx context.Context, state *settle.State) (string, error) {
	for _, item := range s.roots {
		if item.UID == "" || !item.ownsPods || !item.IsStandIn() {
			continue
		}
		for _, play := range []func(context.Context, *settle.State, *Item) (string, error){s.switchOver, s.takeOver} {
			if step, err := play(ctx, state, item); step != "" || err != nil {
				return step, err
			}
		}
	}
	return "", nil
}

// switchOver gives one pod the primary's role, and moves it off a cordoned node if a Ready pod on another can take it.
func (s *Installation) switchOver(ctx context.Context, state *settle.State, item *Item) (string, error) {
	roles := item.Source.Mapping().Roles
	if roles == nil {
		return "", nil
	}
	nodes := settle.Named[*corev1.Node](state)
	var primaries, ready, fit []*corev1.Pod
	pods := settle.Under[*corev1.Pod](state, item.UID)
	slices.SortFunc(pods, func(a, b *corev1.Pod) int { return scheduling.CompareNumbered(a.Name, b.Name) })
	for _, pod := range pods {
		if labels.SelectorFromSet(roles.Primary).Matches(labels.Set(pod.Labels)) {
			primaries = append(primaries, pod)
		}
		if node := nodes[client.ObjectKey{Name: pod.Spec.NodeName}]; node != nil && podutil.IsPodReady(pod) {
			if ready = append(ready, pod); !node.Spec.Unschedulable {
				fit = append(fit, pod)
			}
		}
	}
	switch {
	case len(primaries) == 0 && len(ready) > 0:
		return s.relabel(ctx, state, slices.Concat(fit, ready)[0], roles.Primary)
	case len(primaries) > 1, len(primaries) == 1 && len(fit) > 0 && !slices.Contains(fit, primaries[0]):
		return s.relabel(ctx, state, primaries[len(primaries)-1], roles.Replica)
	}
	return "", nil
}

// relabel first lets the budgets count the last change. A switchover ends with the counts that it began with, so they
// could otherwise look current while the controller has its middle still to come.
func (s *Installation) relabel(
	ctx context.Context, state *settle.State, pod *corev1.Pod, role labels.Set,
) (string, error) {
	if step, err := settle.BudgetsAreCurrent(ctx, state); step != "" || err != nil {
		return step, err
	}
	changed := pod.DeepCopy()
	changed.Labels = labels.Merge(pod.Labels, role)
	err := s.API.Client.Patch(ctx, changed, client.MergeFromWithOptions(pod, client.MergeFromWithOptimisticLock{}))
	if cluster.IgnoreGone(err) != nil {
		return "", fmt.Errorf("changing the role of pod %s: %w", pod.Name, err)
	}
	return "pod " + pod.Name + " is changing its role", nil
}

// takeOver scales down the Deployment that a workloadRef names, as Argo Rollouts does: once all of the resource's own
// pods are Ready, or by one for each.
func (s *Installation) takeOver(ctx context.Context, state *settle.State, item *Item) (string, error) {
	if !item.scalesDownReferenced() {
		return "", nil
	}
	ref, _ := item.Source.WorkloadRef()
	deployments := settle.Named[*appsv1.Deployment](state)
	own := deployments[client.ObjectKeyFromObject(item.Object)]
	referenced := deployments[client.ObjectKey{Namespace: item.Namespace, Name: ref.Name}]
	if own == nil || referenced == nil {
		return "", nil
	}
	left := int32(state.Unavailable(item.UID))
	if left >= *referenced.Spec.Replicas || left > 0 && (ref.ScaleDown == onSuccess || left >= *own.Spec.Replicas) {
		return "", nil
	}
	scaled := referenced.DeepCopy()
	scaled.Spec.Replicas = &left
	if err := s.API.Client.Patch(ctx, scaled, client.MergeFrom(referenced)); client.IgnoreNotFound(err) != nil {
		return "", fmt.Errorf("scaling down Deployment/%s: %w", ref.Name, err)
	}
	return "Deployment/" + ref.Name + " is being scaled down", nil
}

// The values of a workloadRef's scaleDown that take pods away.
const (
	onSuccess     = "onsuccess"
	progressively = "progressively"
)

func (i *Item) scalesDownReferenced() bool {
	ref, _ := i.Source.WorkloadRef()
	return i.IsStandIn() && ref.Kind == "Deployment" && (ref.ScaleDown == onSuccess || ref.ScaleDown == progressively)
}

// RunsTemplateOf reports whether the item's workloadRef names another.
func (i *Item) RunsTemplateOf(other *Item) bool {
	ref, refers := i.Source.WorkloadRef()
	return refers && other.ID() == scheduling.Workload{Kind: ref.Kind, Namespace: i.Namespace, Name: ref.Name}
}

// IsOnlyTemplate reports whether an item runs no pod itself, and is there for the workloadRef that names it.
func (s *Installation) IsOnlyTemplate(item *Item) bool {
	return slices.ContainsFunc(s.Workloads(), func(other *Item) bool {
		return other.RunsTemplateOf(item) && (item.count == 0 || other.scalesDownReferenced())
	})
}
