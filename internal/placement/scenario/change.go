package scenario

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/podfit/podfit/internal/cluster"
	"github.com/podfit/podfit/internal/model/result"
	"github.com/podfit/podfit/internal/model/suite"
	"github.com/podfit/podfit/internal/placement/deploy"
	"github.com/podfit/podfit/internal/placement/expect"
	"github.com/podfit/podfit/internal/scheduling"
)

func (p *run) rollout(ctx context.Context) error {
	return p.change(ctx, (*deploy.Item).WhyNoRollout, func(item *deploy.Item) error {
		return p.installation.Restart(ctx, item)
	})
}

func (p *run) scale(ctx context.Context) error {
	whyNot := func(item *deploy.Item) string {
		if p.installation.IsOnlyTemplate(item) {
			return "it only holds the pod template for a workloadRef"
		}
		return cmp.Or(item.WhyNoScale(), item.WhyNotScaledTo(p.Replicas))
	}
	return p.change(ctx, whyNot, func(item *deploy.Item) error {
		return p.installation.Scale(ctx, item, p.Replicas)
	})
}

// named returns the workloads that the scenario names. A rollout also reaches those that run the template of one.
func (p *run) named() []*deploy.Item {
	all := p.installation.Workloads()
	matched := slices.DeleteFunc(slices.Clone(all), func(item *deploy.Item) bool {
		return !expect.Matches(p.Target, item.Workload)
	})
	return slices.DeleteFunc(all, func(item *deploy.Item) bool {
		follows := p.Action == suite.Rollout && slices.ContainsFunc(matched, item.RunsTemplateOf)
		return !follows && !expect.Matches(p.Target, item.Workload)
	})
}

// leaveOut lists a workload as skipped. If a cluster would have acted on it, the scenario can no longer pass.
func (p *run) leaveOut(item *deploy.Item, reason string, wouldAct bool) {
	skip := result.Skip{What: item.String(), Reason: reason}
	if !slices.Contains(p.skipped, skip) { // each shard has an item
		p.skipped = append(p.skipped, skip)
	}
	if wouldAct && p.unproven == nil {
		p.unproven = cluster.Unsupported("%s is left out, as %s", item, reason)
	}
}

// change does one thing to each workload that the scenario names and that can take it.
func (p *run) change(
	ctx context.Context, whyNot func(*deploy.Item) string, do func(*deploy.Item) error,
) error {
	if err := p.begin(ctx); err != nil {
		return err
	}
	named := p.named()
	if len(named) == 0 {
		p.failures = append(p.failures, result.Failure{
			Check: result.CheckPods, Message: fmt.Sprintf("%s matches no workload of the release", p.Target),
		})
		return nil
	}
	var changed []*deploy.Item
	for _, item := range named {
		if reason := whyNot(item); reason == "" {
			changed = append(changed, item)
		} else if !item.RunsToCompletion() { // nobody means a Job by "*"
			p.leaveOut(item, reason, p.wouldReach(item))
		}
	}
	if len(changed) == 0 {
		return cluster.Unsupported("%s is left out, as %s", named[0], whyNot(named[0]))
	}
	for _, item := range changed {
		if err := do(item); err != nil {
			return err
		}
	}
	if err := p.installation.Settle(ctx); err != nil {
		return err
	}
	return p.conclude(ctx, changed)
}

// wouldReach reports whether, on a cluster, the scenario would move pods of a workload that podfit leaves out.
func (p *run) wouldReach(item *deploy.Item) bool {
	if p.Action == suite.Scale {
		return item.WhyNoScale() == "" && !p.installation.IsOnlyTemplate(item)
	}
	return item.IsStandIn() && !item.UpdatesOnDelete()
}

func (p *run) upgrade(ctx context.Context) error {
	if err := p.begin(ctx); err != nil {
		return err
	}
	if err := p.installation.Upgrade(ctx, p.env.Upgraded); err != nil {
		return err
	}
	for _, item := range p.installation.Refused() {
		p.block(item.String(), "", "the upgrade of %s is blocked: %s", item, item.Refusal)
	}
	for _, lost := range p.env.LostFields() {
		p.block(lost.Workload, lost.Fix, "the upgrade does not reach the pods of %s", lost.Message)
	}
	updated := 0
	for _, item := range p.installation.Workloads() {
		if reason := item.WhyNoUpgrade(); reason != "" {
			p.leaveOut(item, reason, p.wouldReach(item))
		} else if !item.RunsToCompletion() {
			updated++
		}
	}
	if err := p.conclude(ctx, p.installation.Workloads()); err != nil {
		return err
	}
	if updated == 0 && len(p.skipped) > 0 && len(p.blockers) == 0 {
		return cluster.Unsupported("%s is left out, as %s", p.skipped[0].What, p.skipped[0].Reason)
	}
	if len(p.blockers) > 0 || p.course != nil {
		return nil
	}
	return p.runLaterHooks(ctx)
}

// runLaterHooks fails the upgrade's revision on a test, rollback or delete hook that could not run.
func (p *run) runLaterHooks(ctx context.Context) error {
	mark := p.installation.Mark()
	if _, _, err := p.installation.RunLaterHooks(ctx); err != nil {
		return err
	}
	record, err := p.installation.Since(ctx, mark)
	if err != nil {
		return err
	}
	lacking := unmetIn(record)
	for _, item := range p.installation.Refused() {
		lacking = append(lacking, unmet{item.Workload, notCreated, item.Refusal})
	}
	for _, w := range lacking {
		if !slices.Contains(p.env.Stuck, w.workload) {
			p.failures = append(p.failures, result.Failure{
				Check: result.CheckScheduled, Workload: w.workload.String(), Fix: w.fix(""),
				Message: "after the upgrade, " + w.String(),
			})
		}
	}
	return nil
}

// conclude blocks the scenario on each workload that has a replica to go, or a hook that hangs.
func (p *run) conclude(ctx context.Context, changed []*deploy.Item) error {
	record, err := p.installation.Since(ctx, p.start)
	if err != nil {
		return err
	}
	lacking := unmetIn(record)
	unavailableOf := map[scheduling.Workload]int{} // over all shards
	for _, item := range changed {
		unavailableOf[item.Workload] += p.installation.Unavailable(item)
	}
	for _, item := range changed {
		unavailable, isFirst := unavailableOf[item.Workload]
		if delete(unavailableOf, item.Workload); !isFirst {
			continue
		}
		at := slices.IndexFunc(lacking, func(w unmet) bool { return w.workload == item.Workload })
		fix := roomFix(p.Action)
		if at >= 0 {
			fix = lacking[at].fix(p.Action)
		}
		switch {
		case at >= 0 && unavailable > 0:
			p.block(item.String(), fix, "the %s of %s is blocked with %d to go: a pod %s: %s",
				p.Action, item, unavailable, lacking[at].state, lacking[at].reason)
		case at >= 0:
			p.block(item.String(), fix, "the %s is blocked: %s", p.Action, lacking[at])
		case unavailable > 0:
			p.block(item.String(), fix, "the %s of %s is blocked: %d of its replicas are not updated and Ready",
				p.Action, item, unavailable)
		}
	}
	return p.judge(ctx, "after the "+string(p.Action))
}
