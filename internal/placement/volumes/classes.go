// Package volumes stands in for every volume provisioner. Kubernetes' own controller does the binding.
package volumes

import (
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/component-helpers/storage/volume"
	storageutil "k8s.io/kubernetes/pkg/apis/storage/util"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/podfit/podfit/internal/scheduling/storage"
)

const (
	provisioner      = "podfit/stand-in"
	defaultClassName = "podfit-default"
)

// Adopt hands a class to the stand-in. A class with no provisioner stays as it is if the input holds volumes for it.
func Adopt(class *storagev1.StorageClass, hasVolumes bool) {
	if class.Provisioner != volume.NotSupportedProvisioner || !hasVolumes {
		class.Parameters = labels.Merge(class.Parameters, labels.Set{storage.ProvisionerKey: class.Provisioner})
		class.Provisioner = provisioner
	}
}

// ImpliedClasses returns the classes that claims and volumes use, and that are not among objects.
func ImpliedClasses(objects []client.Object, claims []corev1.PersistentVolumeClaimSpec) []client.Object {
	used, defined, withVolumes, hasDefault := sets.New[string](), sets.New(""), sets.New[string](), false
	for _, object := range objects {
		switch typed := object.(type) {
		case *storagev1.StorageClass:
			defined.Insert(typed.Name)
			hasDefault = hasDefault || isDefault(typed)
		case *corev1.PersistentVolume:
			withVolumes.Insert(typed.Spec.StorageClassName)
		}
	}
	var implied []client.Object
	for _, claim := range claims {
		if claim.StorageClassName != nil {
			used.Insert(*claim.StorageClassName)
		} else if !hasDefault {
			implied, hasDefault = append(implied, defaultClass()), true
		}
	}
	for _, name := range sets.List(used.Union(withVolumes).Difference(defined)) {
		implied = append(implied, impliedClass(name, withVolumes.Has(name)))
	}
	return implied
}

// impliedClass is the class of a name that the input uses and does not define.
func impliedClass(name string, hasVolumes bool) *storagev1.StorageClass {
	class := &storagev1.StorageClass{
		ObjectMeta:        metav1.ObjectMeta{Name: name},
		Provisioner:       volume.NotSupportedProvisioner,
		VolumeBindingMode: new(storagev1.VolumeBindingWaitForFirstConsumer),
	}
	if !hasVolumes {
		class.Provisioner = name // the best guess at what kind of storage it is
		Adopt(class, false)
	}
	return class
}

// defaultClass serves the claims that name no class, where the input has no default of its own.
func defaultClass() *storagev1.StorageClass {
	class := impliedClass(defaultClassName, false)
	metav1.SetMetaDataAnnotation(&class.ObjectMeta, storageutil.IsDefaultStorageClassAnnotation, "true")
	return class
}

func isDefault(class *storagev1.StorageClass) bool {
	return storageutil.IsDefaultAnnotation(class.ObjectMeta)
}

func waitsForConsumer(class *storagev1.StorageClass) bool {
	return class != nil && class.VolumeBindingMode != nil &&
		*class.VolumeBindingMode == storagev1.VolumeBindingWaitForFirstConsumer
}

func isBound(claim *corev1.PersistentVolumeClaim) bool {
	return claim.Status.Phase == corev1.ClaimBound
}
