package search

import (
	"errors"
	"fmt"
	"slices"

	"github.com/podfit/podfit/internal/scheduling/filter"

	"github.com/podfit/podfit/internal/scheduling/storage"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/component-helpers/storage/volume"
)

func (r *Replay) hasAvailable(class string) bool {
	return slices.ContainsFunc(r.available, func(pv *corev1.PersistentVolume) bool { return volume.GetPersistentVolumeClass(pv) == class })
}

// liveClaims are the pod's claims through which it can affect another pod. The rest only narrow its domain.
func (r *Replay) liveClaims(spec *corev1.Pod, users map[string]int) []string {
	var live []string
	for _, name := range filter.ClaimNames(spec) {
		key, claim := spec.Namespace+"/"+name, r.Objects.Claim(spec.Namespace, name)
		if claim == nil {
			continue
		}
		waits, exclusive := r.Objects.WaitsForConsumer(claim), slices.Contains(claim.Spec.AccessModes, corev1.ReadWriteOncePod)
		if users[key] > 1 && (waits || exclusive) || waits && r.hasAvailable(volume.GetPersistentVolumeClaimClass(claim)) {
			live = append(live, key)
		}
	}
	return live
}

// binding is a waiting claim that got its volume, with what undoes that.
type binding struct {
	claim  *corev1.PersistentVolumeClaim
	volume *corev1.PersistentVolume
	made   bool
}

// bind gives each waiting claim of the class a volume that the node reaches: one on offer if any suits, as the
// scheduler prefers, or else a new one.
func (r *Replay) bind(k *podClass, node *corev1.Node) ([]binding, error) {
	var bindings []binding
	for _, key := range k.claims {
		claim := r.claimByKey(key)
		if k.unscheduled || !r.Objects.WaitsForConsumer(claim) {
			continue
		}
		pv, err := volume.FindMatchingVolume(claim, r.Objects.AvailableVolumes(), node, nil, true, r.Features.EnableVolumeAttributesClass)
		if err != nil {
			return bindings, fmt.Errorf("matching claim %s: %w", key, err)
		}
		b := binding{claim: claim, volume: pv, made: pv == nil}
		if b.made {
			b.volume = newVolume(key, r.Objects.TopologyKey(claim), node)
		}
		bindings = append(bindings, b)
		taken, bound := b.volume.DeepCopy(), claim.DeepCopy()
		taken.Spec.ClaimRef = &corev1.ObjectReference{Namespace: claim.Namespace, Name: claim.Name, UID: claim.UID}
		bound.Spec.VolumeName = taken.Name
		metav1.SetMetaDataAnnotation(&bound.ObjectMeta, volume.AnnBindCompleted, "yes")
		if err := errors.Join(r.Objects.Put(taken), r.Objects.Put(bound)); err != nil {
			return bindings, err
		}
	}
	return bindings, nil
}

func (r *Replay) unbind(bindings []binding) error {
	var errs []error
	for _, b := range bindings {
		errs = append(errs, r.Objects.Put(b.claim), r.Objects.Put(b.volume))
		if b.made {
			errs = append(errs, r.Objects.Volumes.Delete(b.volume))
		}
	}
	return errors.Join(errs...)
}

// newVolume is what the stand-in provisioner would make. Its name tells the zone or node.
func newVolume(claim, topologyKey string, node *corev1.Node) *corev1.PersistentVolume {
	return &corev1.PersistentVolume{
		ObjectMeta: metav1.ObjectMeta{Name: claim + "@" + node.Labels[topologyKey]},
		Spec:       corev1.PersistentVolumeSpec{NodeAffinity: storage.NodeAffinity(topologyKey, node.Labels[topologyKey])},
	}
}
