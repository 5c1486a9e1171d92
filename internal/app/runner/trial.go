package runner

import (
	"context"
	"slices"

	"github.com/podfit/podfit/internal/cluster"
	"github.com/podfit/podfit/internal/model/manifest"
	"github.com/podfit/podfit/internal/model/pool"
	"github.com/podfit/podfit/internal/model/result"
	"github.com/podfit/podfit/internal/model/suite"
	"github.com/podfit/podfit/internal/placement/deploy"
	"github.com/podfit/podfit/internal/placement/expect"
	"github.com/podfit/podfit/internal/placement/scenario"
	"github.com/podfit/podfit/internal/scheduling"
	"github.com/podfit/podfit/internal/scheduling/course"
	"github.com/podfit/podfit/internal/source"
	"github.com/podfit/podfit/internal/source/helm"
)

// Revision is a release that comes from no suite, on its pools.
type Revision struct {
	Loaded *source.Release
	// Objects are those to install, and Given those that the cluster holds already.
	Objects, Given []*manifest.Object
	Namespace      string
	Pools          []pool.Pool
}

// Prepare refuses a revision with too many pods.
func (r Revision) Prepare() (*Prepared, error) {
	p := &Prepared{
		Case:   suite.Case{Namespace: r.Namespace, Pools: r.Pools, Installer: r.Loaded.Installer()},
		loaded: r.Loaded, release: r.Objects, given: r.Given,
	}
	p.settings.Input = slices.Concat(r.Given, r.Objects)
	return p, p.checkSize()
}

// UpgradeOptions are those that render a chart as the revision after this one.
func (p *Prepared) UpgradeOptions(ctx context.Context, opts helm.Options) (helm.Options, error) {
	opts.Upgrade = true
	err := p.addInstalled(ctx, &opts)
	return opts, err
}

// Trial installs revisions on one cluster, each in place of the last.
type Trial struct{ run caseRun }

// Try calls use with a Trial. It returns a failure of the control plane in place of whatever that caused.
func (r *Runner) Try(ctx context.Context, on cluster.Cluster, use func(context.Context, *Trial) error) error {
	api, err := on.API()
	if err != nil {
		return err
	}
	running, release := api.UntilFailure(ctx)
	defer release()
	t := &Trial{caseRun{runner: r, cluster: on}}
	defer t.run.closeInstallation()
	if err = use(running, t); running.Err() != nil && ctx.Err() == nil {
		return context.Cause(running)
	}
	return err
}

func (t *Trial) turnTo(p *Prepared) *caseRun {
	if t.run.Prepared != p {
		t.run.Prepared, t.run.untouched = p, false
	}
	return &t.run
}

// Installed is what became of a revision on an empty cluster.
type Installed struct {
	*expect.Limits
	Record *scheduling.Record
	// Refused are the objects that Kubernetes would not have.
	Refused []scheduling.Workload
	// Skipped are the workloads that were left out, or for which the install proves too little.
	Skipped []result.Skip
}

// Install also places the pods of the hooks that an install does not run.
func (t *Trial) Install(ctx context.Context, p *Prepared) (*Installed, error) {
	c := t.turnTo(p)
	if err := c.install(ctx, nil); err != nil {
		return nil, err
	}
	record, uninstalled, err := c.installation.RunLaterHooks(ctx)
	if err != nil {
		return nil, err
	}
	c.untouched = !uninstalled
	c.judgeRefusals(record)
	installed := &Installed{
		Record: record, Skipped: slices.Concat(c.installation.NotModelled(), c.installation.Unjudged()),
	}
	for _, item := range c.installation.Refused() {
		installed.Refused = append(installed.Refused, item.Workload)
	}
	replay := func(ctx context.Context, steps course.Course) (*scheduling.Record, error) {
		return t.turnTo(p).replayInstall(ctx, steps)
	}
	installed.Limits = expect.NewLimits(record, replay)
	return installed, nil
}

// Blocker is an object that an upgrade does not get past.
type Blocker struct {
	result.Failure
	Object scheduling.Workload
	// IsRefused is set if the object was not applied.
	IsRefused bool
}

// Upgrade plays an upgrade, and proves it unless the outcome lists it as observed.
func (t *Trial) Upgrade(
	ctx context.Context, from *Prepared, to []*manifest.Object,
) ([]Blocker, scenario.Outcome, error) {
	outcome, err := scenario.Run(ctx, t.environment(from, to), suite.Scenario{Action: suite.Upgrade, OwnExpect: true})
	if err != nil {
		return nil, scenario.Outcome{}, err
	}
	return t.blockers(outcome), outcome, nil
}

// Migrate plays a change of the pools, with an upgrade unless to is nil, after an install along a course.
func (t *Trial) Migrate(
	ctx context.Context, from *Prepared, to []*manifest.Object, pools []pool.Pool, install course.Course,
) ([]Blocker, error) {
	outcome, err := scenario.Migrate(ctx, t.environment(from, to), pools, install)
	if err != nil {
		return nil, err
	}
	return t.blockers(outcome), nil
}

func (t *Trial) environment(from *Prepared, to []*manifest.Object) scenario.Environment {
	c := t.turnTo(from)
	return scenario.Environment{Fresh: c.fresh, Pools: c.Pools, LostFields: c.lostFields, Upgraded: to}
}

// blockers finds the objects of the failures, which may name no namespace. Of namesakes it takes those that are stuck.
func (t *Trial) blockers(outcome scenario.Outcome) []Blocker {
	on := t.run.installation
	var blockers []Blocker
	for _, failure := range outcome.Failures {
		if failure.Check != string(suite.Upgrade) {
			continue
		}
		named := slices.DeleteFunc(slices.Concat(on.Refused(), on.Workloads()), func(item *deploy.Item) bool {
			return item.String() != failure.Workload
		})
		if stuck := slices.DeleteFunc(slices.Clone(named), func(item *deploy.Item) bool {
			return item.Refusal == "" && on.Unavailable(item) == 0
		}); len(stuck) > 0 {
			named = stuck
		}
		for _, item := range named {
			if !slices.ContainsFunc(blockers, func(b Blocker) bool { return b.Object == item.Workload }) {
				blockers = append(blockers, Blocker{failure, item.Workload, item.Refusal != ""})
			}
		}
	}
	return blockers
}
