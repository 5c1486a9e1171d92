package embedded

import (
	"context"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/quota/v1/generic"
	"k8s.io/client-go/tools/cache"
	"k8s.io/kubernetes/pkg/controller"
	"k8s.io/kubernetes/pkg/controller/resourcequota"
	quotainstall "k8s.io/kubernetes/pkg/quota/v1/install"

	"github.com/podfit/podfit/internal/cluster"
)

// addQuota counts only pods and claims, as the settled predicate does.
func (c *controllers) addQuota(ctx context.Context) error {
	lister := func(resource schema.GroupVersionResource) (cache.GenericLister, error) {
		return c.listStored(ctx, resource)
	}
	started := make(chan struct{})
	close(started)
	verbs := metav1.Verbs{"create", "list", "watch", "delete"}
	quotas, err := resourcequota.NewController(ctx, &resourcequota.ControllerOptions{
		QuotaClient:           c.client.CoreV1(),
		ResourceQuotaInformer: c.informers.Core().V1().ResourceQuotas(),
		Registry:              generic.NewRegistry(cluster.QuotaEvaluators(lister)),
		DiscoveryFunc: func() ([]*metav1.APIResourceList, error) {
			return []*metav1.APIResourceList{{GroupVersion: "v1", APIResources: []metav1.APIResource{
				{
					Name: "pods", Namespaced: true, Verbs: verbs,
				}, {Name: "persistentvolumeclaims", Namespaced: true, Verbs: verbs},
			}}}, nil
		},
		IgnoredResourcesFunc:      quotainstall.DefaultIgnoredResources,
		UpdateFilter:              quotainstall.DefaultUpdateFilter(),
		InformersStarted:          started,
		InformerFactory:           c.informers,
		ResyncPeriod:              controller.StaticResyncPeriodFunc(resyncPeriod),
		ReplenishmentResyncPeriod: controller.NoResyncPeriodFunc,
	})
	if err != nil {
		return err
	}
	c.addWorkers(quotas.Run)
	return nil
}

// listStored lists all that admission has charged to a quota so far. A count from a cache would miss the newest, give
// their share back, and let one pod too many in.
func (c *controllers) listStored(
	ctx context.Context, resource schema.GroupVersionResource,
) (cache.GenericLister, error) {
	c.creations.await()
	list, err := c.client.CoreV1().RESTClient().Get().Resource(resource.Resource).Do(ctx).Get()
	if err != nil {
		return nil, err
	}
	objects, err := meta.ExtractList(list)
	if err != nil {
		return nil, err
	}
	return cluster.ListerOf(objects, resource)
}

// pendingCreates is an admission step that follows each request to create a pod or a claim until it ends.
type pendingCreates struct{ underWay sync.Map }

func (*pendingCreates) Handles(operation admission.Operation) bool {
	return operation == admission.Create
}

func (c *pendingCreates) Admit(ctx context.Context, request admission.Attributes, _ admission.ObjectInterfaces) error {
	switch request.GetResource().GroupResource() {
	case corev1.Resource("pods"), corev1.Resource("persistentvolumeclaims"):
		c.underWay.Store(ctx.Done(), nil)
		context.AfterFunc(ctx, func() { c.underWay.Delete(ctx.Done()) })
	}
	return nil
}

func (c *pendingCreates) await() {
	for request := range c.underWay.Range {
		done, _ := request.(<-chan struct{})
		<-done
	}
}
