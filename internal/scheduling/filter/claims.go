package filter

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/component-helpers/storage/volume"
	corehelper "k8s.io/kubernetes/pkg/apis/core/v1/helper"

	"github.com/podfit/podfit/internal/scheduling/storage"
)

// madeOnKey is the annotation of a volume that Bind made and that is tied to one node.
const madeOnKey = "podfit/made-on"

// ClaimByKey is Claim for namespace/name.
func (s *Objects) ClaimByKey(key string) *corev1.PersistentVolumeClaim {
	namespace, name, _ := strings.Cut(key, "/")
	return s.Claim(namespace, name)
}

// HasAvailable reports whether a StorageClass has a volume that no claim has taken.
func (s *Objects) HasAvailable(class string) bool {
	return slices.ContainsFunc(s.AvailableVolumes(), func(pv *corev1.PersistentVolume) bool {
		return volume.GetPersistentVolumeClass(pv) == class
	})
}

// AllowsTopology reports whether a claim's StorageClass may make a volume for a node.
func (s *Objects) AllowsTopology(claim *corev1.PersistentVolumeClaim, node *corev1.Node) bool {
	class := s.Class(volume.GetPersistentVolumeClaimClass(claim))
	return class != nil && corehelper.MatchTopologySelectorTerms(class.AllowedTopologies, node.Labels)
}

// ClaimsKey is equal for like pods whose claims allow the same nodes. Claims that are still to be provisioned differ
// only by their class.
func (s *Objects) ClaimsKey(pod *corev1.Pod) []string {
	keys := ClaimNames(pod)
	for i, name := range keys {
		claim := s.Claim(pod.Namespace, name)
		if claim != nil && s.WaitsForConsumer(claim) && claim.DeletionTimestamp == nil &&
			claim.Annotations[volume.AnnSelectedNode] == "" {
			keys[i] = "class/" + volume.GetPersistentVolumeClaimClass(claim)
		}
	}
	return keys
}

// Bind gives a waiting claim a volume that the node reaches: an available one if any suits, as the scheduler prefers,
// or else what the provisioner's stand-in would make. A new volume's name tells its zone or node.
func (s *Objects) Bind(claim *corev1.PersistentVolumeClaim, node *corev1.Node) (unbind func() error, err error) {
	pv, err := volume.FindMatchingVolume(claim, s.AvailableVolumes(), node, nil, true, true)
	if err != nil {
		return func() error { return nil }, fmt.Errorf("matching PersistentVolumeClaim %s: %w", claim.Name, err)
	}
	unbind = func() error { return errors.Join(s.Put(claim), s.Put(pv)) }
	if pv == nil {
		key := s.TopologyKey(claim)
		pv = &corev1.PersistentVolume{
			ObjectMeta: metav1.ObjectMeta{Name: claim.Namespace + "/" + claim.Name + "@" + node.Labels[key]},
			Spec:       corev1.PersistentVolumeSpec{NodeAffinity: storage.NodeAffinity(key, node.Labels[key])},
		}
		if key == corev1.LabelHostname {
			pv.Annotations = map[string]string{madeOnKey: node.Name}
		}
		unbind = func() error { return errors.Join(s.Put(claim), s.Volumes.Delete(pv)) }
	}
	taken, bound := pv.DeepCopy(), claim.DeepCopy()
	taken.Spec.ClaimRef = &corev1.ObjectReference{Namespace: claim.Namespace, Name: claim.Name, UID: claim.UID}
	bound.Spec.VolumeName = taken.Name
	metav1.SetMetaDataAnnotation(&bound.ObjectMeta, volume.AnnBindCompleted, "yes")
	return unbind, errors.Join(s.Put(taken), s.Put(bound))
}

// MadeOn returns the node that Bind has tied a volume to, or "".
func (s *Objects) MadeOn(name string) string {
	if pv := s.volume(name); pv != nil {
		return pv.Annotations[madeOnKey]
	}
	return ""
}

// AsCreated is a pod without what happened to it in a run.
func (s *Objects) AsCreated(recorded *corev1.Pod) *corev1.Pod {
	pod := &corev1.Pod{ObjectMeta: recorded.ObjectMeta, Spec: recorded.Spec}
	pod.DeletionTimestamp, pod.Spec.NodeName = nil, ""
	if recorded.Spec.NodeName != "" {
		// It was placed, so a claim that is missing now was there then, and has since gone with its hook or its pod.
		pod.Spec.ResourceClaims = nil
		pod.Spec.Volumes = slices.DeleteFunc(slices.Clone(pod.Spec.Volumes), func(v corev1.Volume) bool {
			name := storage.ClaimName(pod, &v)
			claim := s.Claim(pod.Namespace, name)
			return name != "" && (claim == nil || claim.DeletionTimestamp != nil)
		})
	}
	return pod
}
