package check

import (
	"context"
	"errors"
	"path/filepath"
	"slices"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/podfit/podfit/internal/lint/policy"
	"github.com/podfit/podfit/internal/model/manifest"
	"github.com/podfit/podfit/internal/model/pool"
	"github.com/podfit/podfit/internal/model/result"
	"github.com/podfit/podfit/internal/model/rule"
	"github.com/podfit/podfit/internal/model/yamldoc"
	"github.com/podfit/podfit/internal/source"
	"github.com/podfit/podfit/internal/source/gitops"
	"github.com/podfit/podfit/internal/source/helm"
	"github.com/podfit/podfit/internal/util/progress"
)

// RunOptions say how `podfit check` reads its paths.
type RunOptions struct {
	Render helm.Options
	// Pools hold the known nodes. Without any, the rules about nodes do not fire.
	Pools []pool.Pool
	// NoProbe leaves out the probe of charts.
	NoProbe bool
	// Progress may be nil.
	Progress *progress.Line
	// Repository says what the paths are part of.
	Repository source.Repository
	// Each, if set, is told of every release.
	Each func(Checked)
}

// run is one `podfit check`.
type run struct {
	*Checker
	RunOptions
	report *result.Report
	// useCI is set unless the user gave values.
	useCI bool
	// valuesFiles are the user's, which Render holds only the content of.
	valuesFiles []string
	// last is the source that was examined last.
	last Examined
	// unmasked are the findings before the values of Secrets are masked, to tell which waivers are used.
	unmasked []result.Finding
}

// Run checks each chart, kustomization and declared release by itself, and the plain files together as one.
// Bad input goes into the report, so that the rest is still checked.
func (c *Checker) Run(ctx context.Context, paths []string, opts RunOptions) (*result.Report, error) {
	defer opts.Progress.Clear()
	r := &run{Checker: c, RunOptions: opts, report: &result.Report{}, useCI: !opts.Render.HasValues()}
	if err := r.readOptions(paths); err != nil {
		return nil, err
	}
	opts.Progress.Set("rendering")
	sources, skips, err := source.FindWithSkips(ctx, paths, r.Render, r.Repository)
	r.report.Skipped = skips
	if err := r.recordBadInput(err); err != nil {
		return nil, err
	}
	if err := r.sources(ctx, sources); err != nil {
		return nil, err
	}
	if !r.useCI && len(sources) > 0 && !slices.ContainsFunc(sources, source.Source.IsChart) {
		reason := "values apply only to charts, and the paths hold none"
		if sources[len(sources)-1].Kind == source.Declared {
			reason = "a Flux or Argo CD release has its own values, and the paths hold no other chart"
		}
		r.skip("the values given", reason)
	}
	findings := c.config.Apply(c.rules, r.report.Findings)
	stale := c.config.StaleWaivers(r.rules, r.ran(), slices.Concat(findings, r.unmasked))
	r.report.Findings = slices.Concat(findings, stale)
	return r.report, ctx.Err()
}

// readOptions refuses bad flags once, and not for each source.
func (r *run) readOptions(paths []string) (err error) {
	if slices.Contains(paths, yamldoc.StdinPath) && slices.Contains(r.Render.ValuePaths(), yamldoc.StdinPath) {
		return result.BadInput("", 0, "standard input cannot hold both the manifests and the values")
	}
	if err := r.Render.Validate(); err != nil {
		return err
	}
	r.valuesFiles = r.Render.ValuesFiles
	r.Render, err = r.Render.ReadValues()
	return err
}

// ran lists the rules that had the whole input before them. Only their waivers can be called unused.
func (r *run) ran() []rule.Rule {
	if len(r.report.Errors) > 0 || r.report.Summary.Workloads == 0 {
		return nil
	}
	return slices.DeleteFunc(r.Rules(), func(known rule.Rule) bool {
		return r.config.Rules[known.ID].Off || known.NeedsNodes && len(r.Pools) == 0 ||
			known.Origin == rule.Probe && len(r.report.Probes) == 0 || known.Origin == rule.Diff
	})
}

// examine loads a source as a release of its own, and runs the rules on it.
func (r *run) examine(ctx context.Context, s source.Source) (Examined, error) {
	examined, loadErr := r.examinedOf(source.Load(ctx, r.config.Workloads, s))
	examined, err := r.judge(ctx, examined, nil)
	return examined, errors.Join(loadErr, err)
}

// judge runs the rules on a release. They see the given objects too.
func (r *run) judge(ctx context.Context, examined Examined, given []*manifest.Object) (Examined, error) {
	examined.Findings, examined.Skipped = slices.Clone(examined.Findings), slices.Clone(examined.Skipped)
	given = slices.Concat(given, examined.Release.Excluded)
	nodes, nodesErr := nodesFor(r.Pools, examined.Objects)
	ruleErr := r.evaluate(ctx, &examined, policy.Input{Given: given, Nodes: nodes})
	examined.Findings = slices.Concat(examined.Findings,
		r.hooksBeforeTheirObjects(examined.Objects), r.claimsThatBlockWait(examined.Objects, nil))
	return examined, errors.Join(nodesErr, ruleErr, r.askScheduler(ctx, &examined, r.Pools, len(nodes)))
}

// add puts a release in the report. A workload that the API server would refuse, or that a rule failed on, is
// counted, but never as passed.
func (r *run) add(examined Examined) {
	r.report.Findings = append(r.report.Findings, examined.Findings...)
	r.report.Skipped = append(r.report.Skipped, examined.Skipped...)
	unjudged := map[result.Checked]bool{}
	for _, o := range examined.unjudged {
		unjudged[identify(o)] = true
	}
	for _, o := range examined.Objects {
		if !o.IsWorkload() {
			continue
		}
		r.report.Summary.Workloads++
		if _, skipped := o.Skip(); (!skipped || !o.Invalid) && !unjudged[identify(o)] {
			r.report.Checked = append(r.report.Checked, identify(o))
		}
	}
}

// noteUnused lists the files beside a kustomization that hold a whole workload or a release, which nothing has checked.
func (r *run) noteUnused(ctx context.Context, s source.Source) {
	// These files are no part of the input, so one that is broken is not this run's concern.
	unused, _ := source.Load(ctx, r.config.Workloads,
		source.Source{Kind: source.Files, Files: s.Unused, Options: s.Options})
	examples := gatorExamples(unused.Objects)
	for _, o := range unused.Objects {
		if !examples[o.File] && (o.IsWorkload() && !o.Invalid || gitops.Declares(o.Unstructured)) {
			r.skip(o.File, "it lies with a kustomization that does not use it; name the file to check it alone")
		}
	}
}

// gatorExamples lists the files that gator suites test with, as those of a Gatekeeper export do.
func gatorExamples(objects []*manifest.Object) map[string]bool {
	files := map[string]bool{}
	for _, o := range objects {
		var suite struct {
			Tests []struct {
				Cases []struct {
					Object    string   `json:"object"`
					Inventory []string `json:"inventory"`
				} `json:"cases"`
			} `json:"tests"`
		}
		if o.GroupVersionKind().GroupKind().String() != "Suite.test.gatekeeper.sh" ||
			runtime.DefaultUnstructuredConverter.FromUnstructured(o.Object, &suite) != nil {
			continue
		}
		for _, test := range suite.Tests {
			for _, c := range test.Cases {
				for _, name := range append(c.Inventory, c.Object) {
					files[filepath.Join(filepath.Dir(o.File), name)] = true
				}
			}
		}
	}
	return files
}

func (r *run) skip(what, reason string) {
	r.report.Skipped = append(r.report.Skipped, result.Skip{What: what, Reason: reason})
}

// recordBadInput moves the input errors of err into the report, and returns the others.
func (r *run) recordBadInput(err error) error {
	var joined interface{ Unwrap() []error }
	if errors.As(err, &joined) {
		var others []error
		for _, err := range joined.Unwrap() {
			others = append(others, r.recordBadInput(err))
		}
		return errors.Join(others...)
	}
	if bad, ok := errors.AsType[*result.InputError](err); ok {
		r.report.Errors = append(r.report.Errors, *bad)
		return nil
	}
	return err
}
