package kind

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/podfit/podfit/internal/cluster"
	"github.com/podfit/podfit/internal/cluster/nodes"
)

const emptyTimeout = 2 * time.Minute

// Owners come before what they own. Namespaces stay, as each takes seconds to go.
var (
	// emptiedKinds are deleted whole, but for what kind itself runs.
	emptiedKinds = []string{
		"apps/v1 Deployment", "apps/v1 StatefulSet", "apps/v1 DaemonSet", "apps/v1 ReplicaSet", "batch/v1 Job",
		"v1 ReplicationController", "v1 Pod", "v1 PersistentVolumeClaim", "v1 PersistentVolume", "v1 LimitRange",
		"v1 ResourceQuota",
		"policy/v1 PodDisruptionBudget", "storage.k8s.io/v1 StorageClass", "node.k8s.io/v1 RuntimeClass",
	}
	// pickedKinds are deleted where podfit applied them, or an operator made them.
	pickedKinds = []string{
		"scheduling.k8s.io/v1 PriorityClass", "v1 ConfigMap", "v1 Secret", "v1 ServiceAccount", "v1 Service",
	}
	// policyKinds are picked too, at whichever version the cluster serves.
	policyKinds = []string{"MutatingAdmissionPolicyBinding", "MutatingAdmissionPolicy"}

	systemNamespaces = []string{metav1.NamespaceSystem, "local-path-storage"}
	dropFinalizers   = client.RawPatch(types.MergePatchType, []byte(`{"metadata":{"finalizers":null}}`))
)

// deleteApplied deletes what earlier cases left, and returns once it is gone.
func deleteApplied(ctx context.Context, api *cluster.API) error {
	var left []string
	err := wait.PollUntilContextTimeout(ctx, pollInterval, emptyTimeout, true, func(ctx context.Context) (bool, error) {
		cleanups, err := cleanupsFor(ctx, api.Client)
		if err != nil {
			return false, err
		}
		left = nil
		for _, sweep := range cleanups {
			found, err := deleteAll(ctx, api.Client, sweep.kind, sweep.selected)
			if err != nil {
				return false, err
			}
			left = append(left, found...)
		}
		return len(left) == 0, nil
	})
	if err != nil {
		return errors.Join(err, fmt.Errorf("left: %s", strings.Join(left, ", ")))
	}
	return unlabelNamespaces(ctx, api.Client)
}

type cleanup struct {
	kind     schema.GroupVersionKind
	selected func(*unstructured.Unstructured) bool
}

// cleanupsFor starts with custom resources, whose finalizers no operator is left to remove.
func cleanupsFor(ctx context.Context, c client.Client) ([]cleanup, error) {
	crdKind := schema.GroupVersionKind{Group: "apiextensions.k8s.io", Version: "v1", Kind: "CustomResourceDefinition"}
	crds, err := listAll(ctx, c, crdKind, client.HasLabels{cluster.AppliedLabel})
	if err != nil {
		return nil, err
	}
	var cleanups []cleanup
	for _, crd := range crds {
		group, _, _ := unstructured.NestedString(crd.Object, "spec", "group")
		kind, _, _ := unstructured.NestedString(crd.Object, "spec", "names", "kind")
		cleanups = append(cleanups, cleanup{
			schema.GroupVersionKind{Group: group, Kind: kind}, func(*unstructured.Unstructured) bool { return true },
		})
	}
	// A CRD's own finalizer is what deletes its resources, so that one must stay.
	cleanups = append(cleanups, cleanup{crdKind, func(crd *unstructured.Unstructured) bool {
		crd.SetFinalizers(nil)
		return isMarked(crd)
	}})
	for _, kind := range policyKinds {
		cleanups = append(cleanups,
			cleanup{schema.GroupVersionKind{Group: "admissionregistration.k8s.io", Kind: kind}, isMarked})
	}
	for _, kind := range slices.Concat(emptiedKinds, pickedKinds) {
		version, name, _ := strings.Cut(kind, " ")
		cleanups = append(cleanups, cleanup{schema.FromAPIVersionAndKind(version, name),
			func(object *unstructured.Unstructured) bool {
				eligible := slices.Contains(emptiedKinds, kind) || len(object.GetOwnerReferences()) > 0
				return isMarked(object) || eligible && !slices.Contains(systemNamespaces, object.GetNamespace())
			}})
	}
	return cleanups, nil
}

// listAll takes a kind with no version at the preferred one. A kind that is not served has no objects.
func listAll(
	ctx context.Context, c client.Client, kind schema.GroupVersionKind, options ...client.ListOption,
) ([]unstructured.Unstructured, error) {
	served, err := c.RESTMapper().RESTMapping(kind.GroupKind(), kind.Version)
	if meta.IsNoMatchError(err) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	list := &unstructured.UnstructuredList{}
	list.SetGroupVersionKind(served.GroupVersionKind.GroupVersion().WithKind(kind.Kind + "List"))
	err = c.List(ctx, list, options...)
	return list.Items, client.IgnoreNotFound(err)
}

func isMarked(object *unstructured.Unstructured) bool {
	own, _, _ := unstructured.NestedString(object.Object, "spec", "nodeSelector", nodes.PooledLabel)
	inTemplate, _, _ := unstructured.NestedString(object.Object, "spec", "template", "spec", "nodeSelector",
		nodes.PooledLabel)
	return own != "" || inTemplate != "" || object.GetLabels()[cluster.AppliedLabel] != ""
}

// deleteAll returns the names of the doomed objects that it found.
func deleteAll(
	ctx context.Context, c client.Client, kind schema.GroupVersionKind, selected func(*unstructured.Unstructured) bool,
) ([]string, error) {
	objects, err := listAll(ctx, c, kind)
	if err != nil {
		return nil, err
	}
	var found []string
	for i := range objects {
		object := &objects[i]
		if !selected(object) {
			continue
		}
		found = append(found, kind.Kind+"/"+object.GetName())
		var err error
		if object.GetDeletionTimestamp() == nil {
			err = c.Delete(ctx, object, client.PropagationPolicy(metav1.DeletePropagationBackground),
				client.GracePeriodSeconds(0))
		} else if len(object.GetFinalizers()) > 0 {
			err = c.Patch(ctx, object, dropFinalizers)
		}
		if client.IgnoreNotFound(err) != nil {
			return nil, err
		}
	}
	return found, nil
}

func unlabelNamespaces(ctx context.Context, c client.Client) error {
	var applied corev1.NamespaceList
	if err := c.List(ctx, &applied, client.HasLabels{cluster.AppliedLabel}); err != nil {
		return err
	}
	for i := range applied.Items {
		applied.Items[i].Labels, applied.Items[i].Annotations = nil, nil
		if err := c.Update(ctx, &applied.Items[i]); err != nil {
			return err
		}
	}
	return nil
}
