package volumes

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/component-helpers/storage/ephemeral"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/podfit/podfit/internal/cluster"
	"github.com/podfit/podfit/internal/placement/settle"
)

// syncEphemeralClaims deletes the claims of deleted pods, as a garbage collector would, and returns a step until each
// pod that is there has its own or is refused it.
func (p *Provisioner) syncEphemeralClaims(ctx context.Context, state *settle.State) (left string, err error) {
	claims := settle.Named[*corev1.PersistentVolumeClaim](state)
	for _, pod := range state.History {
		for i, source := range pod.Spec.Volumes {
			if source.Ephemeral == nil {
				continue
			}
			wanted := metav1.ObjectMeta{
				Namespace: pod.Namespace, Name: ephemeral.VolumeClaimName(pod.Pod, &pod.Spec.Volumes[i]),
			}
			switch claim := claims[client.ObjectKey{Namespace: wanted.Namespace, Name: wanted.Name}]; {
			case pod.Deleted && claim != nil && metav1.IsControlledBy(claim, pod.Pod):
				left = "PersistentVolumeClaim " + claim.Name + " has outlived its pod"
				err = p.Client.Delete(ctx, claim, client.Preconditions{UID: &claim.UID})
			case !pod.Deleted && claim == nil:
				var step string
				if step, err = p.awaitClaim(ctx, state, wanted, source.Ephemeral.VolumeClaimTemplate); step != "" {
					left = step
				}
			}
			if cluster.IgnoreGone(err) != nil {
				return "", err
			}
		}
	}
	return left, nil
}

func (p *Provisioner) awaitClaim(
	ctx context.Context, state *settle.State, name metav1.ObjectMeta, template *corev1.PersistentVolumeClaimTemplate,
) (string, error) {
	err := p.Client.Create(ctx, &corev1.PersistentVolumeClaim{ObjectMeta: name, Spec: *template.Spec.DeepCopy()},
		client.DryRunAll)
	if apierrors.IsForbidden(err) {
		return settle.QuotasAreCurrent(ctx, state)
	}
	return "PersistentVolumeClaim " + name.Name + " is not created yet", client.IgnoreAlreadyExists(err)
}
