package settle

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	podutil "k8s.io/kubernetes/pkg/api/v1/pod"
	nodeutil "k8s.io/kubernetes/pkg/util/node"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/podfit/podfit/internal/scheduling"
	"github.com/podfit/podfit/internal/scheduling/filter"
)

func podsAreSettled(_ context.Context, s *State) (string, error) {
	nodes := Named[*corev1.Node](s)
	for _, seen := range s.History {
		if seen.Deleted {
			continue
		}
		if seen.Status.Phase == corev1.PodPending && seen.DeletionTimestamp == nil && s.MultiAttach(seen.Pod) != "" {
			continue
		}
		if step := podStep(seen.Pod, nodes[client.ObjectKey{Name: seen.Spec.NodeName}]); step != "" {
			return fmt.Sprintf("pod %s %s", seen.Name, step), nil
		}
	}
	return "", nil
}

func podStep(pod *corev1.Pod, node *corev1.Node) string {
	switch {
	case pod.DeletionTimestamp != nil:
		return "is still terminating"
	case podutil.IsPodTerminal(pod), podutil.IsPodReady(pod), len(pod.Spec.SchedulingGates) > 0:
		return ""
	case pod.Spec.NodeName != "":
		if node == nil || !nodeutil.IsNodeReady(node) {
			return "" // no kubelet will start it
		}
		return "is not Ready" + waitingReason(pod)
	}
	_, scheduled := podutil.GetPodCondition(&pod.Status, corev1.PodScheduled)
	if scheduled == nil || scheduled.Reason != corev1.PodReasonUnschedulable {
		return "waits for the scheduler"
	}
	return ""
}

func waitingReason(pod *corev1.Pod) string {
	for _, container := range pod.Status.ContainerStatuses {
		if waiting := container.State.Waiting; waiting != nil {
			return fmt.Sprintf(" (%s %s)", waiting.Reason, waiting.Message)
		}
	}
	return ""
}

// volumesAreSettled waits for new volumes, which the filters pass over until the controller has marked them Available.
func volumesAreSettled(_ context.Context, s *State) (string, error) {
	for _, volume := range All[*corev1.PersistentVolume](s) {
		if volume.Status.Phase == corev1.VolumePending && volume.Spec.ClaimRef == nil {
			return "PersistentVolume " + volume.Name + " is not Available yet", nil
		}
	}
	return "", nil
}

// pendingPodsHaveNoNode asks the filters again, because Unschedulable describes the cluster at the last attempt.
func pendingPodsHaveNoNode(ctx context.Context, s *State) (string, error) {
	var filters *filter.Filters
	for _, seen := range s.History {
		if seen.Deleted || seen.Spec.NodeName != "" || len(seen.Spec.SchedulingGates) > 0 || podutil.IsPodTerminal(seen.Pod) {
			continue
		}
		var err error
		if filters == nil {
			if filters, err = s.filters(ctx); err != nil {
				return "", err
			}
		}
		fits, err := filters.Fits(ctx, seen.Pod)
		if !fits && err == nil && mayPreempt(seen.Pod) {
			fits, err = filters.FitsByPreemption(ctx, seen.Pod)
		}
		if fits || err != nil {
			return fmt.Sprintf("pod %s fits a node and waits for the scheduler", seen.Name), err
		}
	}
	return "", nil
}

func mayPreempt(pod *corev1.Pod) bool {
	return pod.Spec.PreemptionPolicy == nil || *pod.Spec.PreemptionPolicy != corev1.PreemptNever
}

func (s *State) filters(ctx context.Context) (*filter.Filters, error) {
	cluster := filter.View{Pods: s.Running(), Objects: s.ClusterObjects()}
	for _, node := range All[*corev1.Node](s) {
		cluster.Nodes = append(cluster.Nodes, scheduling.Node{Node: node})
	}
	return filter.NewFilters(ctx, cluster)
}
