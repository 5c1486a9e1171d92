package embedded

import (
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/tools/cache"
	schedulingv1 "k8s.io/kubernetes/pkg/apis/scheduling/v1"
)

// admissionCaches are the API server's caches of the objects that its admission applies to pods and claims.
type admissionCaches []cache.Store

func newAdmissionCaches(server informers.SharedInformerFactory) admissionCaches {
	return admissionCaches{
		server.Core().V1().LimitRanges().Informer().GetStore(),
		server.Core().V1().ResourceQuotas().Informer().GetStore(),
		server.Node().V1().RuntimeClasses().Informer().GetStore(),
		server.Scheduling().V1().PriorityClasses().Informer().GetStore(),
		server.Storage().V1().StorageClasses().Informer().GetStore(),
	}
}

// awaitEmpty returns once admission no longer goes by the objects of the last case.
func (a admissionCaches) awaitEmpty(ctx context.Context) error {
	systemClasses := schedulingv1.SystemPriorityClassNames()
	holdsMore := func(store cache.Store) bool {
		return slices.ContainsFunc(store.ListKeys(), func(key string) bool {
			return !slices.Contains(systemClasses, key)
		})
	}
	err := wait.PollUntilContextTimeout(ctx, pollInterval, startTimeout, true, func(context.Context) (bool, error) {
		return !slices.ContainsFunc(a, holdsMore), nil
	})
	if err != nil {
		return fmt.Errorf("waiting for admission to forget the last case: %w", err)
	}
	return nil
}
