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

// Unbound returns a state's cluster objects with the bindings that followed from the scheduler's choices undone. The
// claims of the fixed pods stay bound.
func Unbound(state *settle.State, fixed []*corev1.Pod) []runtime.Object {
	chosen := chosenVolumes(state, fixed)
	var objects []runtime.Object
	for _, object := range state.ClusterObjects() {
		switch typed := object.(type) {
		case *corev1.PersistentVolumeClaim:
			if chosen.Has(typed.Spec.VolumeName) {
				claim := typed.DeepCopy()
				claim.Annotations, claim.Spec.VolumeName = nil, ""
				claim.Spec.StorageClassName = new(volume.GetPersistentVolumeClaimClass(typed))
				claim.Status = corev1.PersistentVolumeClaimStatus{Phase: corev1.ClaimPending}
				object = claim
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

// chosenVolumes names the volumes whose claims waited for the scheduler.
func chosenVolumes(state *settle.State, fixed []*corev1.Pod) sets.Set[string] {
	held := sets.New[client.ObjectKey]()
	for _, pod := range fixed {
		held.Insert(storage.ClaimNames(pod)...)
	}
	classes, existing := settle.Named[*storagev1.StorageClass](state), settle.Named[*corev1.PersistentVolume](state)
	chosen := sets.New[string]()
	for key, claim := range settle.Named[*corev1.PersistentVolumeClaim](state) {
		pv := existing[client.ObjectKey{Name: claim.Spec.VolumeName}]
		if pv == nil || held.Has(key) || !waitsForConsumer(classes[client.ObjectKey{Name: volume.GetPersistentVolumeClaimClass(claim)}]) {
			continue
		}
		namedByUser := claim.Annotations[volume.AnnBoundByController] == "" || pv.Annotations[volume.AnnBoundByController] == ""
		if isProvisioned(pv) || !namedByUser {
			chosen.Insert(pv.Name)
		}
	}
	return chosen
}
