package course

import (
	corev1 "k8s.io/api/core/v1"
	quota "k8s.io/apiserver/pkg/quota/v1"
	"k8s.io/kubernetes/pkg/quota/v1/evaluator/core"
	"k8s.io/utils/clock"
)

// surgesPast reports whether a change, with all its surge pods at once, needs more than a ResourceQuota has left.
func (m *Model) surgesPast(limit *corev1.ResourceQuota) bool {
	used := limit.Status.Used
	for _, c := range only(m.controllers, (*controller).rolls) {
		for _, p := range []*pod{c.old[0], c.added[0]} { // either revision may be the larger
			usage, _ := core.PodUsageFunc(p.class.spec, clock.RealClock{}) // it fails only on what is no pod
			for range (c.peak() - c.replicas()) * boolNumber(p.Namespace == limit.Namespace) {
				used = quota.Add(used, usage)
			}
		}
	}
	fits, _ := quota.LessThanOrEqual(used, limit.Spec.Hard)
	return !fits
}
