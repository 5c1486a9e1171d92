package search

import (
	"errors"
	"slices"

	"github.com/podfit/podfit/internal/scheduling/filter"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/component-helpers/storage/volume"
)

func (r *Replay) hasAvailable(class string) bool {
	return slices.ContainsFunc(r.available, func(pv *corev1.PersistentVolume) bool {
		return volume.GetPersistentVolumeClass(pv) == class
	})
}

// liveClaims are the pod's claims through which it can affect another pod. The rest only narrow its domain.
func (r *Replay) liveClaims(spec *corev1.Pod, users map[string]int) []string {
	var live []string
	for _, name := range filter.ClaimNames(spec) {
		key, claim := spec.Namespace+"/"+name, r.Objects.Claim(spec.Namespace, name)
		if claim == nil {
			continue
		}
		waits, exclusive := r.Objects.WaitsForConsumer(claim), slices.Contains(claim.Spec.AccessModes,
			corev1.ReadWriteOncePod)
		if users[key] > 1 && (waits || exclusive) ||
			waits && r.hasAvailable(volume.GetPersistentVolumeClaimClass(claim)) {
			live = append(live, key)
		}
	}
	return live
}

// bind gives each waiting claim of the class a volume that the node reaches.
func (r *Replay) bind(k *podClass, node *corev1.Node) (unbind func() error, err error) {
	var undos []func() error
	for _, key := range k.claims {
		if claim := r.Objects.ClaimByKey(key); !k.unscheduled && r.Objects.WaitsForConsumer(claim) {
			undo, bindErr := r.Objects.Bind(claim, node)
			undos, err = append(undos, undo), errors.Join(err, bindErr)
		}
	}
	return func() (err error) {
		for _, undo := range undos {
			err = errors.Join(err, undo())
		}
		return err
	}, err
}
