package volumes

import (
	"context"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/component-helpers/storage/ephemeral"
	"k8s.io/component-helpers/storage/volume"
	podutil "k8s.io/kubernetes/pkg/api/v1/pod"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/podfit/podfit/internal/placement/settle"
)

// ClaimNames returns the claims that a pod uses.
func ClaimNames(pod *corev1.Pod) []client.ObjectKey {
	var names []client.ObjectKey
	for i := range pod.Spec.Volumes {
		if source := &pod.Spec.Volumes[i]; source.PersistentVolumeClaim != nil {
			names = append(names, client.ObjectKey{Namespace: pod.Namespace, Name: source.PersistentVolumeClaim.ClaimName})
		} else if source.Ephemeral != nil {
			names = append(names, client.ObjectKey{Namespace: pod.Namespace, Name: ephemeral.VolumeClaimName(pod, source)})
		}
	}
	return names
}

// remindScheduler touches a claim of each pod that the scheduler turned down for a claim that is now in order. The
// scheduler can retry such a pod before its own claim cache has caught up, and then leaves it for five minutes.
func (p Provisioner) remindScheduler(ctx context.Context, state *settle.State) error {
	for _, pod := range state.History {
		_, scheduled := podutil.GetPodCondition(&pod.Status, corev1.PodScheduled)
		if pod.Deleted || scheduled == nil || !strings.Contains(strings.ToLower(scheduled.Message), "persistentvolumeclaim") {
			continue
		}
		if claim := firstIfAllUsable(state, ClaimNames(pod.Pod)); claim != nil {
			if err := settle.Touch(ctx, p.Client, claim, time.Now().Unix()); err != nil {
				return err
			}
		}
	}
	return nil
}

func firstIfAllUsable(state *settle.State, names []client.ObjectKey) *corev1.PersistentVolumeClaim {
	claims, classes := settle.Named[*corev1.PersistentVolumeClaim](state), settle.Named[*storagev1.StorageClass](state)
	for _, name := range names {
		claim := claims[name]
		if claim == nil || !isBound(claim) && !waitsForConsumer(classes[client.ObjectKey{Name: volume.GetPersistentVolumeClaimClass(claim)}]) {
			return nil
		}
	}
	if len(names) == 0 {
		return nil
	}
	return claims[names[0]]
}
