package settle

import (
	"context"

	"github.com/podfit/podfit/internal/cluster"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	quota "k8s.io/apiserver/pkg/quota/v1"
	"k8s.io/apiserver/pkg/quota/v1/generic"
	"k8s.io/client-go/tools/cache"
)

// QuotaResources returns the entries of a quota that count pods or claims.
func QuotaResources(hard corev1.ResourceList) corev1.ResourceList {
	var names []corev1.ResourceName
	for _, evaluator := range cluster.QuotaEvaluators(nil) {
		names = append(names, evaluator.MatchingResources(quota.ResourceNames(hard))...)
	}
	return quota.Mask(hard, names)
}

// QuotasAreCurrent holds when each quota's status counts what exists. Admission goes by the status, so until then a
// refusal may be passing.
func QuotasAreCurrent(_ context.Context, s *State) (string, error) {
	registry := generic.NewRegistry(
		cluster.QuotaEvaluators(func(resource schema.GroupVersionResource) (cache.GenericLister, error) {
			if resource.Resource == "pods" {
				return cluster.ListerOf(All[*corev1.Pod](s), resource)
			}
			return cluster.ListerOf(All[*corev1.PersistentVolumeClaim](s), resource)
		}))
	for _, limit := range All[*corev1.ResourceQuota](s) {
		used, err := quota.CalculateUsage(limit.Namespace, limit.Spec.Scopes, limit.Spec.Hard, registry,
			limit.Spec.ScopeSelector)
		if err != nil {
			return "", err
		}
		if !quota.Equals(limit.Spec.Hard, limit.Status.Hard) || !quota.Equals(used, QuotaResources(limit.Status.Used)) {
			return "ResourceQuota " + limit.Name + " has a stale status", nil
		}
	}
	return "", nil
}
