package settle

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	podutil "k8s.io/kubernetes/pkg/api/v1/pod"
)

// BudgetsAreCurrent holds when each PodDisruptionBudget's status counts the pods that exist. Eviction goes by the
// status, so until then a refusal may be passing.
func BudgetsAreCurrent(_ context.Context, s *State) (string, error) {
	pods := All[*corev1.Pod](s)
	for _, budget := range All[*policyv1.PodDisruptionBudget](s) {
		covered := slices.DeleteFunc(slices.Clone(pods), func(pod *corev1.Pod) bool { return !Covers(budget, pod) })
		if !isBudgetCurrent(budget, covered) {
			s.laggard = budget
			return "budget " + budget.Name + " has a stale status", nil
		}
	}
	return "", nil
}

// Covers reports whether a budget selects a pod.
func Covers(budget *policyv1.PodDisruptionBudget, pod *corev1.Pod) bool {
	selector, err := metav1.LabelSelectorAsSelector(budget.Spec.Selector)
	return err == nil && budget.Namespace == pod.Namespace && selector.Matches(labels.Set(pod.Labels))
}

func isBudgetCurrent(budget *policyv1.PodDisruptionBudget, covered []*corev1.Pod) bool {
	allowed := meta.FindStatusCondition(budget.Status.Conditions, policyv1.DisruptionAllowedCondition)
	if allowed != nil && allowed.Reason == policyv1.SyncFailedReason {
		// The controller gives up for good on a pod whose owner has no scale, and for a moment on any other.
		return slices.ContainsFunc(covered, func(pod *corev1.Pod) bool {
			owner := metav1.GetControllerOfNoCopy(pod)
			return owner != nil && !slices.Contains([]string{"ReplicaSet", "StatefulSet", "ReplicationController"}, owner.Kind)
		})
	}
	return budget.Status.ObservedGeneration >= budget.Generation && len(budget.Status.DisruptedPods) == 0 &&
		int(budget.Status.CurrentHealthy) == count(covered, podutil.IsPodReady)
}
