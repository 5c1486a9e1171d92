// Package diff is `podfit diff`: it checks both sides of a change, deploys the releases that differ, and reports what
// is new.
package diff

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/podfit/podfit/internal/app/check"
	"github.com/podfit/podfit/internal/app/provider"
	"github.com/podfit/podfit/internal/model/result"
	"github.com/podfit/podfit/internal/model/rule"
	"github.com/podfit/podfit/internal/util/progress"
)

// comparison is one `podfit diff`.
type comparison struct {
	checker       *check.Checker
	before, after *side
	report        *result.Report
	line          *progress.Line
	// deployed are the releases that were put on the cluster, each alone.
	deployed []*change
	// cluster is nil until a release is deployed.
	cluster *provider.Lazy
}

// Run compares two sides. Bad input goes into the report, so that the other releases are still compared.
func Run(ctx context.Context, checker *check.Checker, before, after Side) (_ *result.Report, err error) {
	c := &comparison{checker: checker, report: &result.Report{Changes: []result.Change{}}, line: after.Check.Progress}
	defer c.line.Clear()
	if c.before, c.after, err = loadSides(ctx, checker, before, after); err != nil {
		return nil, err
	}
	defer func() {
		if c.cluster != nil {
			_, closeErr := c.cluster.Close(context.WithoutCancel(ctx))
			err = errors.Join(err, closeErr)
		}
	}()
	c.startReport()
	pairs := pairReleases(c.before.releases, c.after.releases)
	c.followMoves(pairs)
	for _, releases := range pairs {
		if err := c.compare(ctx, releases); err != nil {
			return nil, err
		}
	}
	if err := c.deployClusters(ctx); err != nil {
		return nil, err
	}
	return c.report, ctx.Err()
}

// startReport takes over what belongs to no release.
func (c *comparison) startReport() {
	before, after := c.before.report, c.after.report
	// A change may remove the last workload.
	c.report.Summary.Workloads = cmp.Or(after.Summary.Workloads, before.Summary.Workloads)
	c.report.Checked, c.report.Errors = after.Checked, after.Errors
	c.report.Skipped = slices.Concat(c.before.Notes, c.after.looseSkips())
	for _, bad := range before.Errors {
		switch named := c.before.name(bad); {
		case slices.ContainsFunc(after.Errors, func(known result.InputError) bool {
			return (known.Line == bad.Line || known.Message == bad.Message) &&
				c.before.key(bad.File) == c.after.key(known.File)
		}):
		case bad.Outage || c.before.isAbsent():
			c.report.Errors = append(c.report.Errors, named)
		default: // the change may be the repair
			c.report.Skipped = append(c.report.Skipped,
				result.Skip{What: "a part of the old side, whose workloads count as added", Reason: named.Error()})
		}
	}
	aboutConfig := func(f result.Finding) bool { return rule.Find(c.checker.Rules(), f.Rule).Origin == rule.Config }
	if len(before.Errors) == 0 {
		c.report.Findings = unmatched(only(before.Findings, aboutConfig), only(after.Findings, aboutConfig),
			func(f result.Finding) any { return f.Message })
	}
}

func (c *comparison) compare(ctx context.Context, releases pair[*release]) error {
	p := newChange(c, releases)
	c.report.Findings = append(c.report.Findings, p.found...)
	p.skipRevision()
	if p.isEdited() {
		c.report.Skipped = append(c.report.Skipped, p.after.Skipped...)
		p.skipUnknown()
	}
	// A release that the new side lacks may be among the input that could not be read.
	isUnread := p.after.Failed || releases.after == nil && len(c.after.report.Errors) > 0
	if isUnread || c.before.isAbsent() || !p.bearsOnPlacement() {
		return nil
	}
	if len(c.after.Pools) == 0 {
		c.report.Skipped = append(c.report.Skipped, result.Skip{
			What: "pools, spread and the upgrade", Reason: "they need the cluster's nodes, which --nodes gives",
		})
	} else if err := p.deploy(ctx); err != nil {
		return err
	}
	for _, w := range p.workloads {
		if change, differs := changeOf(p.name, w); differs {
			c.report.Changes = append(c.report.Changes, p.cleanChange(change))
		}
	}
	return nil
}
