package diff

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/podfit/podfit/internal/app/provider"
	"github.com/podfit/podfit/internal/app/runner"
	"github.com/podfit/podfit/internal/cluster"
	"github.com/podfit/podfit/internal/model/manifest"
	"github.com/podfit/podfit/internal/model/pool"
	"github.com/podfit/podfit/internal/model/result"
	"github.com/podfit/podfit/internal/scheduling"
	"github.com/podfit/podfit/internal/source/helm"
)

// deployment is a release of one side on that side's pools. Installed is nil if it has no workload.
type deployment struct {
	runner.Revision
	prepared *runner.Prepared
	*runner.Installed
}

// trial is a change on a cluster.
type trial struct {
	*change
	*runner.Trial
	from, to *deployment
	// isObserved is set if the upgrade was judged on its one run.
	isObserved bool
}

// try plays something on the cluster.
func (p *change) try(ctx context.Context, play func(context.Context, *trial) error) error {
	if p.cluster == nil {
		p.cluster = provider.Open(ctx, provider.Options{}, nil, p.line)
	}
	on, err := p.cluster.Get()
	if err != nil {
		return err
	}
	p.line.Set("deploying " + p.name)
	return (&runner.Runner{Checker: p.checker}).Try(ctx, on, func(ctx context.Context, t *runner.Trial) error {
		return play(ctx, &trial{change: p, Trial: t})
	})
}

// deploy installs both sides, and plays the upgrade from one to the other.
func (p *change) deploy(ctx context.Context) error {
	p.report.Deployed, p.deployed = append(p.report.Deployed, p.name), append(p.deployed, p)
	err := p.try(ctx, func(ctx context.Context, t *trial) error { return t.play(ctx) })
	if unsupported, isUnsupported := errors.AsType[*cluster.UnsupportedError](err); isUnsupported {
		p.skip("placement of "+p.name, unsupported.Reason)
	} else if result.IsBadInput(err) {
		faults := result.InputErrors(err)
		p.clean(&faults)
		for _, bad := range faults {
			p.report.Errors = append(p.report.Errors,
				result.InputError{Message: p.comparison.before.text(fmt.Sprintf("deploying %s: %s", p.name, &bad))})
		}
	} else if err != nil {
		return p.failure(err)
	}
	p.publish(ctx, p.judged)
	return nil
}

func (p *change) failure(err error) error {
	message := err.Error()
	p.clean(&message)
	return fmt.Errorf("deploying %s: %s", p.name, message)
}

// publish puts findings on the release's objects in the report.
func (p *change) publish(ctx context.Context, findings []result.Finding) {
	if len(findings) > 0 {
		p.after.Locate(ctx, findings)
		findings = p.checker.Config().Apply(p.checker.Rules(), findings) // a waiver names an object as it is written
		p.clean(&findings)
		p.report.Findings = append(p.report.Findings, p.checker.Config().Apply(p.checker.Rules(), findings)...)
	}
}

func (t *trial) installBoth(ctx context.Context) (err error) {
	assumed := t.assumed()
	if t.to, err = t.install(ctx, t.after, assumed, t.comparison.after.Pools); err != nil {
		return err
	}
	t.from, err = t.install(ctx, t.before, assumed, t.comparison.before.Pools)
	return err
}

func (t *trial) play(ctx context.Context) error {
	if err := t.installBoth(ctx); err != nil || t.to.Installed == nil {
		return err
	}
	for _, skip := range t.to.Skipped {
		t.skip("placement of "+skip.What, skip.Reason)
	}
	t.skipSharedQuotas()
	t.judgePools()
	// The upgrade comes first, as it can start from the install that is there.
	blockers, err := t.upgrade(ctx)
	if _, isUnsupported := errors.AsType[*cluster.UnsupportedError](err); isUnsupported {
		t.skip("the upgrade of "+t.name, err.Error())
	} else if err != nil {
		return err
	}
	if err := t.judgeScheduled(ctx); err != nil {
		return err
	}
	t.judgeBlockers(blockers)
	if t.isObserved && !slices.ContainsFunc(t.judged, func(f result.Finding) bool { return f.Rule != poolsChanged }) {
		t.skip("other courses of the upgrade of "+t.name, "the search could not cover them, so one run was judged")
	}
	return t.judgeSpread(ctx)
}

func (t *trial) install(
	ctx context.Context, r *release, assumed []*manifest.Object, pools []pool.Pool,
) (d *deployment, err error) {
	isGiven := func(o *manifest.Object) bool { return slices.ContainsFunc(r.given, isNamedAs(o)) }
	d = &deployment{Revision: runner.Revision{
		Loaded: r.Release, Objects: t.known(r.Release, r.Objects), Pools: pools,
		Given:     slices.Concat(r.given, slices.DeleteFunc(slices.Clone(assumed), isGiven)),
		Namespace: cmp.Or(r.Source.Options.Namespace, helm.DefaultNamespace),
	}}
	if !slices.ContainsFunc(r.workloads, func(w *workload) bool { return !t.unknown[w.id()] }) {
		return d, nil
	}
	if d.prepared, err = d.Prepare(); err != nil {
		return nil, err
	}
	if d.Installed, err = t.Install(ctx, d.prepared); err != nil {
		return nil, err
	}
	for i, refused := range d.Refused {
		d.Refused[i] = refused.ID()
	}
	return d, d.measure(ctx, r.workloads)
}

// nameOf is what the record calls a workload, or the zero value if it has none such.
func (d *deployment) nameOf(w *workload) scheduling.Workload {
	id := w.id()
	if at := slices.IndexFunc(d.Record.Workloads, func(known name) bool { return known.ID() == id }); at >= 0 {
		return d.Record.Workloads[at]
	}
	return scheduling.Workload{}
}

// measure finds the pools of each workload that the cluster took.
func (d *deployment) measure(ctx context.Context, workloads []*workload) error {
	reach, err := d.Reach(ctx)
	if err != nil {
		return err
	}
	for _, w := range workloads {
		recorded := d.nameOf(w)
		if w.Invalid || recorded.Kind == "" || slices.Contains(d.Record.Unjudged, recorded) {
			continue
		}
		w.isDeployed = true
		if err := w.findPools(ctx, reach[recorded], w.count(d.Record), d.Pools); err != nil {
			return err
		}
	}
	return nil
}

// count notes how the workload's pods fared, and returns one of them, or nil.
func (w *workload) count(record *scheduling.Record) (admitted *corev1.Pod) {
	for _, pod := range record.Pods {
		if pod.Workload.ID() != w.id() || pod.Given {
			continue
		}
		if admitted = pod.Pod; pod.Spec.NodeName == "" || pod.Reason != "" {
			w.whyStuck, w.isStuck = pod.Reason, true
		} else {
			w.placed++
		}
	}
	for _, missing := range record.MissingReplicas {
		if missing.Workload.ID() == w.id() {
			w.whyStuck, w.isStuck = missing.Reason, true
		}
	}
	return admitted
}
