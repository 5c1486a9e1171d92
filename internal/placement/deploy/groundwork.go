package deploy

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	storagev1 "k8s.io/api/storage/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/podfit/podfit/internal/placement/settle"
	"github.com/podfit/podfit/internal/placement/volumes"
)

const limitRangerAnnotation = "kubernetes.io/limit-ranger"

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

// awaitAdmission returns once the API server's admission, which reads from caches, goes by a new object.
func (s *Site) awaitAdmission(ctx context.Context, object client.Object) error {
	var inForce wait.ConditionWithContextFunc
	switch typed := object.(type) {
	case *corev1.ResourceQuota:
		if err := s.Settle(ctx, settle.QuotasAreCurrent); err != nil {
			return err
		}
		inForce = s.admitsWithout(typed.Namespace, "", "status unknown for quota")
	case *schedulingv1.PriorityClass:
		inForce = s.admitsWithout(metav1.NamespaceDefault, typed.Name, "no PriorityClass with name")
	case *corev1.LimitRange:
		inForce = func(ctx context.Context) (bool, error) {
			pod, err := s.tryPod(ctx, typed.Namespace, "")
			if apierrors.IsForbidden(err) {
				return true, nil
			}
			return !hasDefaults(typed) || pod.Annotations[limitRangerAnnotation] != "", err
		}
	default:
		return nil
	}
	if err := wait.PollUntilContextTimeout(ctx, 2*time.Millisecond, settle.StallTimeout, true, inForce); err != nil {
		return fmt.Errorf("waiting for %s to take effect: %w", object.GetName(), err)
	}
	return nil
}

func hasDefaults(limits *corev1.LimitRange) bool {
	return slices.ContainsFunc(limits.Spec.Limits, func(limit corev1.LimitRangeItem) bool {
		return limit.Type == corev1.LimitTypeContainer && len(limit.DefaultRequest) > 0
	})
}

func (s *Site) admitsWithout(namespace, priorityClass, complaint string) wait.ConditionWithContextFunc {
	return func(ctx context.Context) (bool, error) {
		_, err := s.tryPod(ctx, namespace, priorityClass)
		if apierrors.IsForbidden(err) {
			return !strings.Contains(err.Error(), complaint), nil
		}
		return true, err
	}
}

func (s *Site) tryPod(ctx context.Context, namespace, priorityClass string) (*corev1.Pod, error) {
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{GenerateName: "trial-", Namespace: namespace},
		Spec:       corev1.PodSpec{PriorityClassName: priorityClass, Containers: []corev1.Container{{Name: "trial", Image: "trial"}}},
	}
	return pod, s.API.Client.Create(ctx, pod, client.DryRunAll)
}
