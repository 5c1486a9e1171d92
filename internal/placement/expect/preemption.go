package expect

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	corehelpers "k8s.io/component-helpers/scheduling/corev1"

	"github.com/podfit/podfit/internal/scheduling"
	"github.com/podfit/podfit/internal/scheduling/search"
)

// breakByPreemption searches again if a given pod was preempted in this run. The victim could have been another, so
// every given pod that the subject outranks counts as gone.
func (g *prover) breakByPreemption(ctx context.Context, c check, goal search.Goal) (*search.Counterexample, error) {
	if c.name == checkApartFrom || c.name == checkAlongside { // which may be about those very pods
		return nil, nil
	}
	isOutranked := func(given scheduling.Pod) bool {
		return given.Given && !slices.ContainsFunc(c.subject.pods, func(i int) bool {
			return corehelpers.PodPriority(g.record.Pods[i].Pod) <= corehelpers.PodPriority(given.Pod)
		})
	}
	if !slices.ContainsFunc(g.record.Pods, func(pod scheduling.Pod) bool {
		return pod.Until != scheduling.Forever && isOutranked(pod)
	}) {
		return nil, nil
	}
	cleared := *g.record
	cleared.Pods = slices.Clone(cleared.Pods)
	for i, pod := range cleared.Pods {
		if isOutranked(pod) { // emptied and not removed, as a goal names pods by their place in the list
			cleared.Pods[i].Pod = &corev1.Pod{
				ObjectMeta: pod.ObjectMeta, Spec: corev1.PodSpec{NodeName: pod.Spec.NodeName},
			}
			cleared.Pods[i].Labels = nil
		}
	}
	replay, err := search.NewReplay(ctx, &cleared)
	if err != nil {
		return nil, err
	}
	return replay.Break(ctx, goal)
}
