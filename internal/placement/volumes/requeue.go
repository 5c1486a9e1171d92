package volumes

import (
	"context"
	"regexp"
	"time"

	"github.com/podfit/podfit/internal/scheduling/storage"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/component-helpers/storage/volume"
	podutil "k8s.io/kubernetes/pkg/api/v1/pod"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/podfit/podfit/internal/placement/settle"
)

var mentionsClaim = regexp.MustCompile(`(?i)persistentvolumeclaim|persistent volumes to bind`)

// requeuePods touches a claim of each pod that the scheduler turned down for a claim that is now in order. The
// scheduler can retry such a pod before its own claim cache has caught up, and then leaves it for five minutes.
func (p *Provisioner) requeuePods(ctx context.Context, state *settle.State, known known) error {
	for _, pod := range state.History {
		_, scheduled := podutil.GetPodCondition(&pod.Status, corev1.PodScheduled)
		if pod.Deleted || scheduled == nil || !mentionsClaim.MatchString(scheduled.Message) {
			continue
		}
		if claim := known.firstIfAllUsable(storage.ClaimNames(pod.Pod)); claim != nil {
			if err := settle.Touch(ctx, p.Client, claim, time.Now().Unix()); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s known) firstIfAllUsable(names []client.ObjectKey) *corev1.PersistentVolumeClaim {
	for _, name := range names {
		claim := s.claims[name]
		if claim == nil || !isBound(claim) &&
			!waitsForConsumer(s.classes[client.ObjectKey{Name: volume.GetPersistentVolumeClaimClass(claim)}]) {
			return nil
		}
	}
	if len(names) == 0 {
		return nil
	}
	return s.claims[names[0]]
}
