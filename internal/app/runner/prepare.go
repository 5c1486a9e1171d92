// Package runner runs the cases of a suite: it renders and checks each, installs it on a cluster, and judges it.
package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/podfit/podfit/internal/app/check"
	"github.com/podfit/podfit/internal/cluster"
	"github.com/podfit/podfit/internal/model/manifest"
	"github.com/podfit/podfit/internal/model/pool"
	"github.com/podfit/podfit/internal/model/result"
	"github.com/podfit/podfit/internal/model/rule"
	"github.com/podfit/podfit/internal/model/suite"
	"github.com/podfit/podfit/internal/source"
	"github.com/podfit/podfit/internal/source/helm"
)

// Prepared is a case that is rendered and checked. Making one needs no cluster.
type Prepared struct {
	suite.Case
	loaded               *source.Release
	sources              []*source.Release // all that were loaded, whose Secrets no report may show
	mostPods             int64
	given, release, crds []*manifest.Object
	upgrades             [][]*manifest.Object // by scenario
	findings             []result.Finding
	skipped              []result.Skip
	ruleErr              error // of users' rules that failed
	settings             cluster.Settings
	cell                 *cellKey // nil unless a like cell may stand for it
	unsupported          error    // why no cluster can have the settings
	dumpNotes            []string
	dumpSkips            []result.Skip
}

// Title is the case's name with its matrix combination.
func (p *Prepared) Title() string { return result.Title(p.Name, p.Matrix) }

func (p *Prepared) nodes() []*corev1.Node { return pool.Nodes(p.Pools) }

// Prepare renders a case and runs the rules on it.
func (r *Runner) Prepare(ctx context.Context, c suite.Case) (*Prepared, error) {
	p := &Prepared{Case: c}
	if err := r.prepare(ctx, p); err != nil {
		for _, loaded := range p.sources {
			err = loaded.CleanError(err)
		}
		return nil, inCase(c, err)
	}
	for i := range p.findings {
		finding := &p.findings[i]
		finding.Suite, finding.Case, finding.Expected = c.Suite, p.Title(), slices.Contains(c.Findings, finding.Rule)
	}
	return p, nil
}

func (r *Runner) prepare(ctx context.Context, p *Prepared) error {
	for _, id := range p.Findings {
		if !slices.ContainsFunc(r.Checker.Rules(), func(known rule.Rule) bool { return known.ID == id }) {
			return result.BadInput(p.File, p.Line, "findings: there is no rule %q; `podfit rules` lists them", id)
		}
	}
	if len(p.Given) > 0 {
		given, err := r.Checker.Load(ctx, p.Given, helm.Options{
			Namespace: p.Namespace, KubeVersion: p.KubeVersion, APIVersions: p.APIVersions, Remote: r.Charts,
		})
		if err != nil {
			return err
		}
		p.given, p.sources = given.Objects, append(p.sources, given.Release)
	}
	examined, err := r.examine(ctx, p, p.Source, p.Values, false)
	if err != nil {
		return err
	}
	p.loaded, p.Installer = examined.Release, cmp.Or(p.Installer, examined.Release.Installer())
	p.release, p.findings, p.skipped = examined.Objects, examined.Findings, examined.Skipped
	if err := p.prepareSettings(ctx); err != nil {
		return err
	}
	if err := r.prepareOperator(ctx, p); err != nil {
		return err
	}
	if p.workloads() == 0 {
		message := "nothing to check: the source holds no workload"
		for _, skip := range p.skipped {
			message += fmt.Sprintf("\n%s is skipped: %s", skip.What, skip.Reason)
		}
		return result.BadInput(p.File, p.Line, "%s", message)
	}
	if err := r.prepareUpgrades(ctx, p); err != nil {
		return err
	}
	p.Pools = check.WithZones(p.Pools, slices.Concat(p.given, p.release, slices.Concat(p.upgrades...)))
	p.restoreDumps(r.Checker.Config().Workloads)
	return errors.Join(p.checkSize(), p.prepareCell())
}

func (r *Runner) examine(
	ctx context.Context, p *Prepared, paths []string, values map[string]any, upgrade bool,
) (check.Examined, error) {
	opts := helm.Options{
		ReleaseName: p.ReleaseName, Namespace: p.Namespace, KubeVersion: p.KubeVersion, APIVersions: p.APIVersions,
		ValuesFiles: p.ValuesFiles, Values: values, Upgrade: upgrade, Remote: r.Charts,
	}
	if upgrade {
		if err := p.addInstalled(ctx, &opts); err != nil {
			return check.Examined{}, err
		}
	}
	examined, err := r.Checker.Examine(ctx, paths, p.Release, opts, p.given, p.Pools)
	p.ruleErr, p.sources = cmp.Or(p.ruleErr, examined.RuleErr), append(p.sources, examined.Release)
	return examined, err
}

// inCase says in which case a fault was met, and keeps its own file and line.
func inCase(c suite.Case, err error) error {
	where := fmt.Sprintf("case %q of %s", result.Title(c.Name, c.Matrix), c.File)
	if !result.IsBadInput(err) {
		return fmt.Errorf("%s: %w", where, err)
	}
	var all []error
	for _, fault := range result.InputErrors(err) {
		if fault.File == "" || fault.File == c.File {
			fault.File, fault.Line = c.File, c.Line
			fault.Message = fmt.Sprintf("case %q: %s", result.Title(c.Name, c.Matrix), fault.Message)
		} else {
			fault.Message += " (in " + where + ")"
		}
		all = append(all, &fault)
	}
	return errors.Join(all...)
}
