package deploy

import (
	"context"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/podfit/podfit/internal/placement/settle"
	"github.com/podfit/podfit/internal/placement/volumes"
)

// isGroundwork reports whether an item is applied before any hook, as if the cluster had it already.
func (i *Item) isGroundwork() bool {
	switch i.Object.(type) {
	case *corev1.Namespace, *storagev1.StorageClass:
		return true
	}
	return false
}

// layGroundwork creates the namespaces and storage classes that items need.
func (s *Site) layGroundwork(ctx context.Context, items []*Item) error {
	namespaces := sets.New[string]()
	var objects []client.Object
	var claims []corev1.PersistentVolumeClaimSpec
	for _, item := range items {
		namespaces.Insert(item.Namespace)
		objects, claims = append(objects, item.Object), append(claims, claimsOf(item.Object)...)
	}
	for _, object := range s.Input {
		if typed, decodes := object.Typed.(client.Object); decodes {
			objects = append(objects, typed)
		}
	}
	implied := volumes.ImpliedClasses(append(objects, settle.All[client.Object](s.State)...), claims)
	for _, name := range sets.List(namespaces.Delete("")) {
		implied = append(implied, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}})
		if s.IsReal() { // where admission wants it, and a controller would make it only a moment later
			implied = append(implied, &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Name: "default", Namespace: name}})
		}
	}
	for _, object := range implied {
		// A name that Kubernetes refuses shows up again, on the item that uses it.
		if err := s.API.Client.Create(ctx, object); client.IgnoreAlreadyExists(err) != nil && !isRefusal(err) {
			return fmt.Errorf("creating %s: %w", object.GetName(), err)
		}
	}
	return s.applyAll(ctx, only(items, (*Item).isGroundwork))
}

func claimsOf(object client.Object) []corev1.PersistentVolumeClaimSpec {
	var claims []corev1.PersistentVolumeClaimSpec
	switch typed := object.(type) {
	case *corev1.PersistentVolumeClaim:
		claims = append(claims, typed.Spec)
	case *appsv1.StatefulSet:
		for i := range typed.Spec.VolumeClaimTemplates {
			claims = append(claims, typed.Spec.VolumeClaimTemplates[i].Spec)
		}
	}
	if spec, _ := shapeOf(object); spec != nil {
		for i := range spec.Volumes {
			if ephemeral := spec.Volumes[i].Ephemeral; ephemeral != nil && ephemeral.VolumeClaimTemplate != nil {
				claims = append(claims, ephemeral.VolumeClaimTemplate.Spec)
			}
		}
	}
	return claims
}
