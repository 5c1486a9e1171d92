package operator

import (
	"context"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/restmapper"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/podfit/podfit/internal/cluster"
	"github.com/podfit/podfit/internal/model/manifest"
	"github.com/podfit/podfit/internal/model/result"
	"github.com/podfit/podfit/internal/placement/settle"
)

const pollInterval = 10 * time.Millisecond

var crdKind = schema.GroupKind{Group: "apiextensions.k8s.io", Kind: "CustomResourceDefinition"}

// CRDs returns the CustomResourceDefinitions among objects, the first of each name.
func CRDs(objects ...*manifest.Object) []*manifest.Object {
	var crds []*manifest.Object
	for _, object := range objects {
		if object.GroupVersionKind().GroupKind() == crdKind &&
			!slices.ContainsFunc(crds, func(known *manifest.Object) bool {
				return known.GetName() == object.GetName()
			}) {
			crds = append(crds, object)
		}
	}
	return crds
}

// Kinds returns what the definitions define.
func Kinds(crds []*manifest.Object) []schema.GroupKind {
	kinds := make([]schema.GroupKind, len(crds))
	for i, crd := range crds {
		kinds[i].Group, _, _ = unstructured.NestedString(crd.Object, "spec", "group")
		kinds[i].Kind, _, _ = unstructured.NestedString(crd.Object, "spec", "names", "kind")
	}
	return kinds
}

// InstallCRDs returns once a new client would discover every kind.
func InstallCRDs(ctx context.Context, api *cluster.API, crds []*manifest.Object) error {
	for _, crd := range crds {
		object := crd.DeepCopy()
		object.SetLabels(map[string]string{cluster.AppliedLabel: "true"})
		unstructured.RemoveNestedField(object.Object, "spec", "conversion") // its webhook's Service does not exist
		err := api.Client.Create(ctx, object)
		if apierrors.IsInvalid(err) || apierrors.IsBadRequest(err) {
			return result.BadInput(crd.File, 0, "%v", err)
		} else if err != nil {
			return fmt.Errorf("installing %s: %w", crd.Ref(), err)
		}
	}
	var missing error
	established := 0
	err := wait.PollUntilContextTimeout(ctx, pollInterval, settle.StallTimeout,
		true, func(ctx context.Context) (bool, error) {
			for ; established < len(crds); established++ {
				if missing = backdate(ctx, api.Client, crds[established].GetName()); missing != nil {
					return false, nil //nolint:nilerr // It is reported if it lasts.
				}
			}
			missing = areServed(ctx, api, Kinds(crds))
			return missing == nil, nil
		})
	if err != nil {
		return fmt.Errorf("waiting for the CRDs: %w: %w", err, missing)
	}
	return nil
}

// backdate fails until a CRD is established, and then makes that a minute ago. The API server holds each create for two
// seconds while a CRD is new, for the sake of peers that a test cluster lacks.
func backdate(ctx context.Context, c client.Client, name string) error {
	crd := &unstructured.Unstructured{}
	crd.SetGroupVersionKind(crdKind.WithVersion("v1"))
	if err := c.Get(ctx, client.ObjectKey{Name: name}, crd); err != nil {
		return err
	}
	field, _, _ := unstructured.NestedFieldNoCopy(crd.Object, "status", "conditions")
	conditions, _ := field.([]any)
	for _, condition := range conditions {
		if table, _ := condition.(map[string]any); table["type"] == "Established" && table["status"] == "True" {
			table["lastTransitionTime"] = time.Now().Add(-time.Minute).UTC().Format(time.RFC3339)
			return c.Status().Update(ctx, crd)
		}
	}
	return fmt.Errorf("%s is not established: %v", name, conditions)
}

func areServed(ctx context.Context, api *cluster.API, kinds []schema.GroupKind) error {
	groups, err := restmapper.GetAPIGroupResources(api.Clientset.Discovery())
	if err != nil {
		return err
	}
	mapper := restmapper.NewDiscoveryRESTMapper(groups)
	for _, kind := range kinds {
		mapping, err := mapper.RESTMapping(kind)
		if err != nil {
			return err
		}
		if _, err := api.Metadata.Resource(mapping.Resource).List(ctx, metav1.ListOptions{Limit: 1}); err != nil {
			return err
		}
	}
	return nil
}
