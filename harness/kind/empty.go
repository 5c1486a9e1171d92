package kind

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/podfit/podfit/internal/placement"
	"github.com/podfit/podfit/internal/placement/deploy"
	"github.com/podfit/podfit/internal/placement/nodes"
)

const emptyTimeout = 2 * time.Minute

// Owners come before what they own. Namespaces stay, as each takes seconds to go.
var (
	// emptiedKinds are deleted whole, but for what kind itself runs.
	emptiedKinds = []string{
		"apps/v1 Deployment", "apps/v1 StatefulSet", "apps/v1 DaemonSet", "apps/v1 ReplicaSet", "batch/v1 Job",
		"v1 ReplicationController", "v1 Pod", "v1 PersistentVolumeClaim", "v1 PersistentVolume", "v1 LimitRange", "v1 ResourceQuota",
		"policy/v1 PodDisruptionBudget", "storage.k8s.io/v1 StorageClass", "node.k8s.io/v1 RuntimeClass",
	}
	// pickedKinds are deleted where podfit applied them.
	pickedKinds = []string{"scheduling.k8s.io/v1 PriorityClass"}

	systemNamespaces = []string{metav1.NamespaceSystem, "local-path-storage"}
	dropFinalizers   = client.RawPatch(types.MergePatchType, []byte(`{"metadata":{"finalizers":null}}`))
)

// empty deletes what earlier cases left, and returns once it is gone.
func empty(ctx context.Context, api *placement.API) error {
	var left []string
	err := wait.PollUntilContextTimeout(ctx, pollInterval, emptyTimeout, true, func(ctx context.Context) (bool, error) {
		left = nil
		for _, kind := range slices.Concat(pickedKinds, emptiedKinds) {
			version, name, _ := strings.Cut(kind, " ")
			found, err := deleteAll(ctx, api.Client, schema.FromAPIVersionAndKind(version, name), func(object *unstructured.Unstructured) bool {
				return isMarked(object) || slices.Contains(emptiedKinds, kind) && !slices.Contains(systemNamespaces, object.GetNamespace())
			})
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

func isMarked(object *unstructured.Unstructured) bool {
	own, _, _ := unstructured.NestedString(object.Object, "spec", "nodeSelector", nodes.PooledLabel)
	inTemplate, _, _ := unstructured.NestedString(object.Object, "spec", "template", "spec", "nodeSelector", nodes.PooledLabel)
	return own != "" || inTemplate != "" || object.GetLabels()[deploy.AppliedLabel] != ""
}

// deleteAll returns the names of the doomed objects that it found.
func deleteAll(ctx context.Context, c client.Client, kind schema.GroupVersionKind, doomed func(*unstructured.Unstructured) bool) ([]string, error) {
	list := &unstructured.UnstructuredList{}
	list.SetGroupVersionKind(kind.GroupVersion().WithKind(kind.Kind + "List"))
	if err := c.List(ctx, list); err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	var found []string
	for i := range list.Items {
		object := &list.Items[i]
		if !doomed(object) {
			continue
		}
		found = append(found, kind.Kind+"/"+object.GetName())
		var err error
		if object.GetDeletionTimestamp() == nil {
			err = c.Delete(ctx, object, client.PropagationPolicy(metav1.DeletePropagationBackground))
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
	if err := c.List(ctx, &applied, client.HasLabels{deploy.AppliedLabel}); err != nil {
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
