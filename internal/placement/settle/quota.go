package settle

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	quota "k8s.io/apiserver/pkg/quota/v1"
	"k8s.io/apiserver/pkg/quota/v1/generic"
	"k8s.io/client-go/tools/cache"
	"k8s.io/kubernetes/pkg/quota/v1/evaluator/core"
	"k8s.io/utils/clock"
)

// QuotaResources returns the entries of a quota that count pods or claims.
func QuotaResources(hard corev1.ResourceList) corev1.ResourceList {
	var names []corev1.ResourceName
	for _, evaluator := range QuotaEvaluators(nil) {
		names = append(names, evaluator.MatchingResources(quota.ResourceNames(hard))...)
	}
	return quota.Mask(hard, names)
}

// QuotaEvaluators count pods and claims, the two things whose quota can keep a pod from being placed.
func QuotaEvaluators(lister quota.ListerForResourceFunc) []quota.Evaluator {
	return []quota.Evaluator{core.NewPodEvaluator(lister, clock.RealClock{}), core.NewPersistentVolumeClaimEvaluator(lister)}
}

// QuotasAreCurrent holds when each quota's status counts what exists. Admission goes by the status, so until then a
// refusal may be passing.
func QuotasAreCurrent(_ context.Context, s *State) (string, error) {
	registry := generic.NewRegistry(QuotaEvaluators(func(resource schema.GroupVersionResource) (cache.GenericLister, error) {
		if resource.Resource == "pods" {
			return ListerOf(All[*corev1.Pod](s), resource)
		}
		return ListerOf(All[*corev1.PersistentVolumeClaim](s), resource)
	}))
	for _, limit := range All[*corev1.ResourceQuota](s) {
		used, err := quota.CalculateUsage(limit.Namespace, limit.Spec.Scopes, limit.Spec.Hard, registry, limit.Spec.ScopeSelector)
		if err != nil {
			return "", err
		}
		if !quota.Equals(limit.Spec.Hard, limit.Status.Hard) || !quota.Equals(used, QuotaResources(limit.Status.Used)) {
			return "quota " + limit.Name + " has a stale status", nil
		}
	}
	return "", nil
}

// ListerOf shows objects to the evaluators.
func ListerOf[T runtime.Object](objects []T, resource schema.GroupVersionResource) (cache.GenericLister, error) {
	index := cache.NewIndexer(cache.MetaNamespaceKeyFunc, cache.Indexers{cache.NamespaceIndex: cache.MetaNamespaceIndexFunc})
	for _, object := range objects {
		if err := index.Add(object); err != nil {
			return nil, err
		}
	}
	return cache.NewGenericLister(index, resource.GroupResource()), nil
}
