package deploy

import (
	"context"
	"fmt"
	"slices"

	"github.com/podfit/podfit/internal/model/manifest"
	"github.com/podfit/podfit/internal/scheduling"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/podfit/podfit/internal/placement/settle"
	"github.com/podfit/podfit/internal/placement/volumes"
)

// createImplied creates the namespaces that items lie in, and the StorageClasses that they use and the input lacks.
func (s *Installation) createImplied(ctx context.Context, items []*Item) error {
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
	s.provisioner.Declare(objects)
	implied := volumes.ImpliedClasses(append(objects, settle.All[client.Object](s.State)...), claims)
	for _, name := range sets.List(namespaces.Delete("")) {
		implied = append(implied, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}})
		if s.API.HasKubelets { // where admission wants it, and a controller would make it only a moment later
			implied = append(implied,
				&corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Name: "default", Namespace: name}})
		}
	}
	for _, object := range implied {
		// A name that Kubernetes refuses shows up again, on the item that uses it.
		if err := s.API.Client.Create(ctx, object); client.IgnoreAlreadyExists(err) != nil && !isRefusal(err) {
			return fmt.Errorf("creating %s: %w", object.GetName(), err)
		}
	}
	return nil
}

// whyNoNamespace says that the release creates an item's namespace only later, or returns "".
func (s *Installation) whyNoNamespace(item *Item) string {
	if item.given || s.namespaces.Has(item.Namespace) || !slices.ContainsFunc(s.release, func(other *Item) bool {
		return other.Kind == "Namespace" && other.Name == item.Namespace
	}) {
		return ""
	}
	return "the API server refuses: namespace " + item.Namespace + " is not found, as the release creates it later"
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
	if spec, _ := podSpecOf(object); spec != nil {
		for i := range spec.Volumes {
			if ephemeral := spec.Volumes[i].Ephemeral; ephemeral != nil && ephemeral.VolumeClaimTemplate != nil {
				claims = append(claims, ephemeral.VolumeClaimTemplate.Spec)
			}
		}
	}
	return claims
}

// trackAccounts notes which of the release's ServiceAccounts exist. They are not sent to the cluster.
func (s *Installation) trackAccounts(objects []*manifest.Object, exist bool) {
	for _, object := range objects {
		if object.GetKind() == "ServiceAccount" {
			s.accounts[IDOf(object)] = exist
		}
	}
}

// whyNoAccount says that an item's pods name a ServiceAccount of the release that does not exist now, or returns "".
func (s *Installation) whyNoAccount(item *Item) string {
	spec, _ := podSpecOf(item.Object)
	if spec == nil || item.given || spec.ServiceAccountName == "default" {
		return ""
	}
	account := scheduling.Workload{Kind: "ServiceAccount", Namespace: item.Namespace, Name: spec.ServiceAccountName}
	isAccount := func(object *manifest.Object) bool { return IDOf(object) == account }
	exists, wasApplied := s.accounts[account]
	if exists || !slices.ContainsFunc(s.objects, isAccount) || !wasApplied && slices.ContainsFunc(s.Given, isAccount) {
		return ""
	}
	return "the API server refuses its pods, as the release's " + account.String() + " does not exist at that point"
}
