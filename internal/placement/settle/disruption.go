package settle

import (
	"context"
	"slices"

	"github.com/podfit/podfit/internal/scheduling"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/sets"
	podutil "k8s.io/kubernetes/pkg/api/v1/pod"
)

// BudgetsAreCurrent holds when each PodDisruptionBudget's status counts the pods that exist. Eviction goes by the
// status, so until then a refusal may be passing.
func BudgetsAreCurrent(_ context.Context, s *State) (string, error) {
	pods := All[*corev1.Pod](s)
	for _, budget := range All[*policyv1.PodDisruptionBudget](s) {
		covered := slices.DeleteFunc(slices.Clone(pods), func(pod *corev1.Pod) bool {
			return !scheduling.Covers(budget, pod)
		})
		if !isBudgetCurrent(budget, covered) {
			s.needsResync = budget
			return "PodDisruptionBudget " + budget.Name + " has a stale status", nil
		}
	}
	return "", nil
}

func isBudgetCurrent(budget *policyv1.PodDisruptionBudget, covered []*corev1.Pod) bool {
	status, owners := budget.Status, ownerKinds(covered)
	allowed := meta.FindStatusCondition(status.Conditions, policyv1.DisruptionAllowedCondition)
	if allowed != nil && allowed.Reason == policyv1.SyncFailedReason {
		// The controller gives up for good on a pod whose owner has no scale, and for a moment on any other.
		return owners.Delete("apps/v1 ReplicaSet", "apps/v1 StatefulSet", "v1 ReplicationController").Len() > 0
	}
	countsByScale := budget.Spec.MaxUnavailable != nil ||
		budget.Spec.MinAvailable != nil && budget.Spec.MinAvailable.Type == intstr.String
	if countsByScale && owners.HasAny("batch/v1 Job", "apps/v1 DaemonSet") {
		return false // it is yet to give up
	}
	// An eviction takes one off the allowance, and only the controller gives it back.
	allowance := max(status.CurrentHealthy-status.DesiredHealthy, 0)
	if status.ExpectedPods <= 0 {
		allowance = 0
	}
	return status.ObservedGeneration >= budget.Generation && len(status.DisruptedPods) == 0 &&
		int(status.CurrentHealthy) == count(covered, podutil.IsPodReady) && status.DisruptionsAllowed == allowance
}

// ownerKinds returns the API version and kind of each pod's controller.
func ownerKinds(pods []*corev1.Pod) sets.Set[string] {
	kinds := sets.New[string]()
	for _, pod := range pods {
		if owner := metav1.GetControllerOfNoCopy(pod); owner != nil {
			kinds.Insert(owner.APIVersion + " " + owner.Kind)
		}
	}
	return kinds
}
