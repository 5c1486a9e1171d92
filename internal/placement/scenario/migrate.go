package scenario

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/podfit/podfit/internal/model/pool"
	"github.com/podfit/podfit/internal/model/suite"
	"github.com/podfit/podfit/internal/scheduling/course"
)

// Migrate plays a change of the pools, after an install along a course unless that is nil. The new nodes come, the
// release is upgraded if env.Upgraded is set, the old nodes go, and the pods that ran on a node when it changed are
// replaced. Only that run is judged.
func Migrate(ctx context.Context, env Environment, to []pool.Pool, install course.Course) (Outcome, error) {
	p := &run{Scenario: suite.Scenario{Action: suite.Upgrade, OwnExpect: true}, env: env, course: install}
	if err := p.begin(ctx); err != nil {
		return Outcome{}, err
	}
	running := p.installation.State.Running()
	updated, gone, err := p.installation.BringPools(ctx, to)
	if err != nil {
		return Outcome{}, err
	}
	if env.Upgraded != nil {
		if err := p.installation.Upgrade(ctx, env.Upgraded); err != nil {
			return Outcome{}, err
		}
		for _, item := range p.installation.Refused() {
			p.block(item.String(), "", "the upgrade of %s is blocked: %s", item, item.Refusal)
		}
	}
	for _, node := range gone {
		if err := p.installation.API.Client.Delete(ctx, node.DeepCopy()); err != nil {
			return Outcome{}, err
		}
	}
	if err := p.installation.Settle(ctx); err != nil {
		return Outcome{}, err
	}
	replaced := p.podsOnAny(gone)
	for _, pod := range p.podsOnAny(updated) {
		if slices.ContainsFunc(running, func(old *corev1.Pod) bool { return old.UID == pod.UID }) {
			replaced = append(replaced, pod)
		}
	}
	// A pod with a nodeName would come back without end, and the install on the new pools judges it.
	if err := p.deleteAndSettle(ctx, slices.DeleteFunc(replaced, p.isPinned)); err != nil {
		return Outcome{}, err
	}
	err = p.conclude(ctx, p.installation.Workloads())
	return p.outcome(), err
}
