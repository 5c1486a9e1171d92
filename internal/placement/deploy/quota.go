package deploy

import (
	"context"
	"slices"
	"strings"

	"github.com/podfit/podfit/internal/cluster"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/podfit/podfit/internal/placement/settle"
)

// quotasAreInForce holds once admission goes by the quotas that a state shows. It reads them from a cache, and until
// that has caught up it refuses pods for which there is room.
func (s *Installation) quotasAreInForce(ctx context.Context, state *settle.State) (string, error) {
	quotas := settle.Owned[*corev1.ResourceQuota](state)
	if len(quotas) == 0 {
		return "", nil
	}
	if !s.API.HasKubelets { // a real quota controller that has lost a race counts again only after five minutes
		if step, err := settle.QuotasAreCurrent(ctx, state); step != "" || err != nil {
			return step, err
		}
	}
	if slices.EqualFunc(quotas, s.quotasInForce, func(a, b *corev1.ResourceQuota) bool {
		return a.ResourceVersion == b.ResourceVersion
	}) {
		return "", nil
	}
	s.quotasInForce = quotas
	return "admission has only now seen the quotas", s.awaitQuotas(ctx, quotas[0].Namespace)
}

// awaitQuotas makes a quota that forbids something harmless. Admission sees changes in order, so once it enforces that
// one it knows the others.
func (s *Installation) awaitQuotas(ctx context.Context, namespace string) error {
	sentinel := &corev1.ResourceQuota{
		ObjectMeta: metav1.ObjectMeta{
			GenerateName: "podfit-", Namespace: namespace, Labels: map[string]string{cluster.AppliedLabel: "true"},
		},
		Spec: corev1.ResourceQuotaSpec{Hard: corev1.ResourceList{"count/podtemplates": {}}},
	}
	if err := s.API.Client.Create(ctx, sentinel); err != nil {
		return err
	}
	err := await(ctx, "the quotas of "+namespace, func(ctx context.Context) (bool, error) {
		pod := MinimalPod(namespace, "")
		err := s.API.Client.Create(ctx, &corev1.PodTemplate{
			ObjectMeta: pod.ObjectMeta, Template: corev1.PodTemplateSpec{Spec: pod.Spec},
		}, client.DryRunAll)
		if apierrors.IsForbidden(err) {
			return strings.Contains(err.Error(), sentinel.Name), nil
		}
		return false, err
	})
	if err != nil {
		return err
	}
	return s.API.Client.Delete(ctx, sentinel)
}
