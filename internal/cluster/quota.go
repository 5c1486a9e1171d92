package cluster

import (
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	quota "k8s.io/apiserver/pkg/quota/v1"
	"k8s.io/client-go/tools/cache"
	"k8s.io/kubernetes/pkg/quota/v1/evaluator/core"
	"k8s.io/utils/clock"
)

// QuotaEvaluators count pods and claims, the two things whose quota can keep a pod from being placed.
func QuotaEvaluators(lister quota.ListerForResourceFunc) []quota.Evaluator {
	return []quota.Evaluator{
		core.NewPodEvaluator(lister, clock.RealClock{}), core.NewPersistentVolumeClaimEvaluator(lister),
	}
}

// ListerOf shows objects to the evaluators.
func ListerOf[T runtime.Object](objects []T, resource schema.GroupVersionResource) (cache.GenericLister, error) {
	index := cache.NewIndexer(cache.MetaNamespaceKeyFunc,
		cache.Indexers{cache.NamespaceIndex: cache.MetaNamespaceIndexFunc})
	for _, object := range objects {
		if err := index.Add(object); err != nil {
			return nil, err
		}
	}
	return cache.NewGenericLister(index, resource.GroupResource()), nil
}
