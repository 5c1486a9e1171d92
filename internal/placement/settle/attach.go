package settle

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/podfit/podfit/internal/scheduling/storage"
)

// SingleNodeClaims returns those of a pod's PersistentVolumeClaims whose volume attaches to one node at a time.
func (s *State) SingleNodeClaims(pod *corev1.Pod) []client.ObjectKey {
	return slices.DeleteFunc(storage.ClaimNames(pod), func(claim client.ObjectKey) bool {
		_, found := s.attachments()[claim]
		return !found
	})
}

// MultiAttach says which pod on another node holds a volume that this one needs, or "".
func (s *State) MultiAttach(pod *corev1.Pod) string {
	for _, claim := range s.SingleNodeClaims(pod) {
		for _, holder := range s.attachments()[claim] {
			if pod.Spec.NodeName != "" && holder.Spec.NodeName != pod.Spec.NodeName {
				return fmt.Sprintf("Multi-Attach error: PersistentVolumeClaim %s is ReadWriteOnce, "+
					"and pod %s uses it on another node", claim.Name, holder.Name)
			}
		}
	}
	return ""
}

// attachments has the running pods of each claim whose volume attaches to one node at a time.
func (s *State) attachments() map[client.ObjectKey][]*corev1.Pod {
	if s.attached != nil {
		return s.attached
	}
	s.attached = map[client.ObjectKey][]*corev1.Pod{}
	volumes := Named[*corev1.PersistentVolume](s)
	for key, claim := range Named[*corev1.PersistentVolumeClaim](s) {
		if pv := volumes[client.ObjectKey{Name: claim.Spec.VolumeName}]; pv != nil && storage.AttachesToOneNode(pv) {
			s.attached[key] = nil
		}
	}
	for _, pod := range s.History {
		for _, claim := range storage.ClaimNames(pod.Pod) {
			_, found := s.attached[claim]
			if found && !pod.Deleted && pod.DeletionTimestamp == nil && pod.Status.Phase == corev1.PodRunning {
				s.attached[claim] = append(s.attached[claim], pod.Pod)
			}
		}
	}
	return s.attached
}
