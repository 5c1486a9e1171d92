package embedded

import (
	"context"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apiserver/pkg/admission"
)

// dropManagedFields is an admission step that drops managedFields from the objects that change most, unless they come
// by server-side apply. The API server then keeps no account of who set which field, a large part of a write.
type dropManagedFields struct{}

var untrackedResources = []string{
	"pods", "nodes", "replicasets", "deployments", "statefulsets", "poddisruptionbudgets",
	"persistentvolumeclaims", "persistentvolumes",
}

func (dropManagedFields) Handles(operation admission.Operation) bool {
	return operation == admission.Create
}

func (dropManagedFields) Admit(_ context.Context, request admission.Attributes, _ admission.ObjectInterfaces) error {
	object, hasMetadata := request.GetObject().(metav1.Object)
	if hasMetadata && slices.Contains(untrackedResources, request.GetResource().Resource) &&
		!slices.ContainsFunc(object.GetManagedFields(), func(entry metav1.ManagedFieldsEntry) bool {
			return entry.Operation == metav1.ManagedFieldsOperationApply
		}) {
		object.SetManagedFields(nil)
	}
	return nil
}
