package settle

import (
	"context"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/tools/cache"
)

// ownCaches follow a cluster that has none to share, through its API.
type ownCaches struct {
	informers.SharedInformerFactory
	lister metadata.Interface
}

func (c ownCaches) Informer(resource schema.GroupVersionResource) (cache.SharedIndexInformer, error) {
	generic, err := c.ForResource(resource)
	if err != nil {
		return nil, err
	}
	return generic.Informer(), nil
}

func (c ownCaches) ResourceVersions(ctx context.Context, resources ...schema.GroupVersionResource) ([]string, error) {
	versions := make([][]string, len(resources))
	var group errgroup.Group
	for i, resource := range resources {
		group.Go(func() error {
			list, err := c.lister.Resource(resource).List(ctx, metav1.ListOptions{})
			if err != nil {
				return fmt.Errorf("listing %s: %w", resource.Resource, err)
			}
			for j := range list.Items {
				versions[i] = append(versions[i], list.Items[j].ResourceVersion)
			}
			return nil
		})
	}
	err := group.Wait()
	return slices.Concat(versions...), err
}
