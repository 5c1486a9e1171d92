// Package volumes stands in for a zonal volume provisioner. Kubernetes' own controller does the binding.
package volumes

import (
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/component-helpers/storage/volume"
	storageutil "k8s.io/kubernetes/pkg/apis/storage/util"
)

const (
	provisioner      = "podfit/zonal"
	defaultClassName = "podfit-default"
)

// Adopt hands a class to the stand-in. A class with no provisioner stays as it is if the input holds volumes for it.
func Adopt(class *storagev1.StorageClass, hasVolumes bool) {
	if class.Provisioner != volume.NotSupportedProvisioner || !hasVolumes {
		class.Provisioner = provisioner
	}
}

// ImpliedClass is the class of a name that the input uses and does not define.
func ImpliedClass(name string, hasVolumes bool) *storagev1.StorageClass {
	class := &storagev1.StorageClass{
		ObjectMeta:        metav1.ObjectMeta{Name: name},
		Provisioner:       volume.NotSupportedProvisioner,
		VolumeBindingMode: new(storagev1.VolumeBindingWaitForFirstConsumer),
	}
	Adopt(class, hasVolumes)
	return class
}

// DefaultClass serves the claims that name no class, where the input has no default of its own.
func DefaultClass() *storagev1.StorageClass {
	class := ImpliedClass(defaultClassName, false)
	metav1.SetMetaDataAnnotation(&class.ObjectMeta, storageutil.IsDefaultStorageClassAnnotation, "true")
	return class
}

// IsDefault reports whether a class serves the claims that name none.
func IsDefault(class *storagev1.StorageClass) bool { return storageutil.IsDefaultAnnotation(class.ObjectMeta) }

func waitsForConsumer(class *storagev1.StorageClass) bool {
	return class != nil && class.VolumeBindingMode != nil && *class.VolumeBindingMode == storagev1.VolumeBindingWaitForFirstConsumer
}

func isBound(claim *corev1.PersistentVolumeClaim) bool { return claim.Status.Phase == corev1.ClaimBound }
