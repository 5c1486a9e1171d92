package settle

import (
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	podutil "k8s.io/kubernetes/pkg/api/v1/pod"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Unavailable counts the replicas under root that are not both updated and Ready. Replicas that the update strategy
// leaves alone, through OnDelete or a partition, need only be Ready.
func (s *State) Unavailable(root types.UID) int {
	total := 0
	for _, object := range Under[client.Object](s, root) {
		switch typed := object.(type) {
		case *appsv1.Deployment:
			total += s.unavailableOf(typed)
		case *appsv1.StatefulSet:
			total += s.statefulPodsOf(typed).unavailable()
		case *appsv1.DaemonSet:
			nodes, _ := s.daemonNodesOf(typed)
			total += count(nodes, func(p daemonNode) bool { return isUnready(p.updated) })
		case *appsv1.ReplicaSet:
			if owner := metav1.GetControllerOfNoCopy(typed); owner == nil || owner.Kind != "Deployment" {
				total += int(*typed.Spec.Replicas) - count(s.activePods(typed), podutil.IsPodReady)
			}
		case *corev1.ReplicationController:
			total += int(*typed.Spec.Replicas) - count(s.activePods(typed), podutil.IsPodReady)
		}
	}
	return total
}
