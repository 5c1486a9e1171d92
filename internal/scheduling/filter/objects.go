package filter

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/podfit/podfit/internal/scheduling/storage"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/tools/cache"
	"k8s.io/component-helpers/storage/volume"
)

// Objects holds what the filters read besides nodes and pods. The informers are never started: their stores are
// filled directly.
type Objects struct {
	informers                            informers.SharedInformerFactory
	namespaces, classes, Volumes, claims cache.Store
}

func newObjects(objects []runtime.Object) (*Objects, error) {
	factory := informers.NewSharedInformerFactory(nil, 0)
	core := factory.Core().V1()
	s := &Objects{
		informers:  factory,
		namespaces: core.Namespaces().Informer().GetStore(),
		classes:    factory.Storage().V1().StorageClasses().Informer().GetStore(),
		Volumes:    core.PersistentVolumes().Informer().GetStore(),
		claims:     core.PersistentVolumeClaims().Informer().GetStore(),
	}
	for _, object := range objects {
		if err := s.Put(object); err != nil {
			return nil, err
		}
	}
	return s, nil
}

// Put adds or replaces an object.
func (s *Objects) Put(object runtime.Object) error {
	switch object.(type) {
	case *corev1.Namespace:
		return s.namespaces.Add(object)
	case *storagev1.StorageClass:
		return s.classes.Add(object)
	case *corev1.PersistentVolume:
		return s.Volumes.Add(object)
	case *corev1.PersistentVolumeClaim:
		return s.claims.Add(object)
	}
	return fmt.Errorf("the scheduler's filters do not read a %T", object)
}

// lookUp is nil if the store has no such object. An informer's store never fails.
func lookUp[T any](store cache.Store, key string) *T {
	object, _, _ := store.GetByKey(key)
	typed, _ := object.(*T)
	return typed
}

// Claim returns a PersistentVolumeClaim, or nil.
func (s *Objects) Claim(namespace, name string) *corev1.PersistentVolumeClaim {
	return lookUp[corev1.PersistentVolumeClaim](s.claims, namespace+"/"+name)
}

func (s *Objects) volume(name string) *corev1.PersistentVolume {
	return lookUp[corev1.PersistentVolume](s.Volumes, name)
}

// Class returns a StorageClass, or nil.
func (s *Objects) Class(name string) *storagev1.StorageClass {
	return lookUp[storagev1.StorageClass](s.classes, name)
}

func (s *Objects) namespaceLabels(name string) labels.Set {
	if namespace := lookUp[corev1.Namespace](s.namespaces, name); namespace != nil {
		return namespace.Labels
	}
	return nil
}

// ClaimNames lists the claims that the pod mounts, those of its ephemeral volumes included.
func ClaimNames(pod *corev1.Pod) []string {
	var claims []string
	for i := range pod.Spec.Volumes {
		if name := storage.ClaimName(pod, &pod.Spec.Volumes[i]); name != "" {
			claims = append(claims, name)
		}
	}
	return claims
}

// TopologyKey is the node label that ties a new volume of a waiting claim to nodes.
func (s *Objects) TopologyKey(claim *corev1.PersistentVolumeClaim) string {
	return storage.TopologyKey(s.Class(volume.GetPersistentVolumeClaimClass(claim)), claim)
}

// WaitsForConsumer reports whether the claim has no volume until a pod that mounts it is scheduled.
func (s *Objects) WaitsForConsumer(claim *corev1.PersistentVolumeClaim) bool {
	class := s.Class(volume.GetPersistentVolumeClaimClass(claim))
	return claim.Spec.VolumeName == "" && class != nil && class.VolumeBindingMode != nil &&
		*class.VolumeBindingMode == storagev1.VolumeBindingWaitForFirstConsumer
}

// AvailableVolumes lists the volumes that a waiting claim could still take.
func (s *Objects) AvailableVolumes() []*corev1.PersistentVolume {
	var volumes []*corev1.PersistentVolume
	for _, object := range s.Volumes.List() {
		if pv, ok := object.(*corev1.PersistentVolume); ok && pv.Spec.ClaimRef == nil &&
			pv.Status.Phase == corev1.VolumeAvailable {
			volumes = append(volumes, pv)
		}
	}
	slices.SortFunc(volumes, func(a, b *corev1.PersistentVolume) int { return cmp.Compare(a.Name, b.Name) })
	return volumes
}
