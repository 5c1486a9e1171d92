package volumes

import (
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/component-helpers/storage/volume"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/podfit/podfit/internal/scheduling/storage"

	"github.com/podfit/podfit/internal/placement/settle"
)

// Unbound returns a state's cluster objects with the bindings that followed from the scheduler's or the provisioner's
// choices undone. The claims of the fixed pods stay bound.
func Unbound(state *settle.State, fixed []*corev1.Pod) []runtime.Object {
	chosen := chosenVolumes(state, fixed)
	classes := settle.Named[*storagev1.StorageClass](state)
	var objects []runtime.Object
	for _, object := range state.ClusterObjects() {
		switch typed := object.(type) {
		case *corev1.PersistentVolumeClaim:
			if chosen.Has(typed.Spec.VolumeName) {
				claim := typed.DeepCopy()
				claim.Annotations, claim.Spec.VolumeName = nil, ""
				claim.Spec.StorageClassName = new(volume.GetPersistentVolumeClaimClass(typed))
				claim.Status = corev1.PersistentVolumeClaimStatus{Phase: corev1.ClaimPending}
				if class := classes[client.ObjectKey{Name: *claim.Spec.StorageClassName}]; !waitsForConsumer(class) {
					claim.Annotations = map[string]string{storage.ImmediateKey: storage.TopologyKey(class, claim)}
				}
				object = claim
			}
		case *storagev1.StorageClass:
			if typed.Provisioner == provisioner {
				class := typed.DeepCopy()
				class.VolumeBindingMode = new(storagev1.VolumeBindingWaitForFirstConsumer)
				object = class
			}
		case *corev1.PersistentVolume:
			if chosen.Has(typed.Name) {
				if isProvisioned(typed) {
					continue
				}
				pv := typed.DeepCopy()
				pv.Spec.ClaimRef, pv.Status.Phase = nil, corev1.VolumeAvailable
				object = pv
			}
		}
		objects = append(objects, object)
	}
	return objects
}

func isProvisioned(pv *corev1.PersistentVolume) bool {
	return pv.Annotations[volume.AnnDynamicallyProvisioned] == provisioner
}

// chosenVolumes names the volumes that were made, or picked, for their claims.
func chosenVolumes(state *settle.State, fixed []*corev1.Pod) sets.Set[string] {
	held := sets.New[client.ObjectKey]()
	for _, pod := range fixed {
		held.Insert(storage.ClaimNames(pod)...)
	}
	classes, existing := settle.Named[*storagev1.StorageClass](state), settle.Named[*corev1.PersistentVolume](state)
	chosen := sets.New[string]()
	for key, claim := range settle.Named[*corev1.PersistentVolumeClaim](state) {
		pv := existing[client.ObjectKey{Name: claim.Spec.VolumeName}]
		class := classes[client.ObjectKey{Name: volume.GetPersistentVolumeClaimClass(claim)}]
		if pv == nil || class == nil || held.Has(key) || !waitsForConsumer(class) && !isProvisioned(pv) {
			continue
		}
		namedByUser := claim.Annotations[volume.AnnBoundByController] == "" ||
			pv.Annotations[volume.AnnBoundByController] == ""
		if isProvisioned(pv) || !namedByUser {
			chosen.Insert(pv.Name)
		}
	}
	return chosen
}
