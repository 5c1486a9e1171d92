package check

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/podfit/podfit/internal/lint/probe"
	"github.com/podfit/podfit/internal/model/manifest"
	"github.com/podfit/podfit/internal/model/result"
	"github.com/podfit/podfit/internal/source"
	"github.com/podfit/podfit/internal/util/fspath"
)

// SteeredFields are the fields of a pod spec that `podfit fix` can add.
var SteeredFields = []string{"nodeSelector", "tolerations", "affinity", "topologySpreadConstraints"}

func lastKey(f result.Finding) string { return f.Path[strings.LastIndex(f.Path, ".")+1:] }

// LacksField reports whether a finding is about a field that no value, or not the chart's own, reaches.
func LacksField(f result.Finding) bool {
	return (f.Rule == probe.PodNotSteerable || f.Rule == probe.ValueMissesPod) &&
		slices.Contains(SteeredFields, lastKey(f))
}

// HasWrongDepth reports whether a finding could come from text that a template puts at the wrong depth.
func HasWrongDepth(f result.Finding) bool {
	return slices.Contains([]string{manifest.MisplacedField, manifest.InvalidField, probe.ValueBreaksChart}, f.Rule)
}

// mentionFix names `podfit fix` in the located findings of a chart that it has edits for.
func mentionFix(s source.Source, findings []result.Finding) {
	for i, f := range findings {
		isMisspelt := strings.HasPrefix(f.Fix, "Rename")
		mayHelp := LacksField(f) && f.Rule == probe.PodNotSteerable || f.Rule == probe.ValueBreaksChart ||
			f.Rule == manifest.MisplacedField && !isMisspelt
		inTemplate := slices.Contains(strings.Split(filepath.ToSlash(f.File), "/"), "templates")
		if mayHelp && f.Severity != result.Info && inTemplate && fspath.IsFile(f.File) {
			findings[i].Fix += " `podfit fix " + s.Path + "` may do this for you."
		}
	}
}

// RunChart is Run for one open chart, whose own options hold the values of opts, already read.
func (c *Checker) RunChart(ctx context.Context, s source.Source, opts RunOptions) (*result.Report, error) {
	r := &run{Checker: c, RunOptions: opts, report: &result.Report{}, useCI: !opts.Render.HasValues()}
	if err := r.recordBadInput(r.chart(ctx, s)); err != nil {
		return nil, err
	}
	r.report.Findings = c.config.Apply(c.rules, r.report.Findings)
	r.report.Finish(result.Error)
	return r.report, ctx.Err()
}
