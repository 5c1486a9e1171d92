package check

import (
	"context"
	"slices"

	"github.com/podfit/podfit/internal/lint/probe"
	"github.com/podfit/podfit/internal/model/manifest"
	"github.com/podfit/podfit/internal/model/result"
)

// probe probes the chart under the first of its variants that has no error.
func (r *run) probe(ctx context.Context, variants []*variant) error {
	at := slices.IndexFunc(variants, func(v *variant) bool { return v.err == nil })
	if r.NoProbe || at < 0 {
		return nil
	}
	v := variants[at]
	found, err := probe.Run(ctx, v.source, r.config.Workloads, r.Progress.Set)
	if result.IsBadInput(err) { // the chart has rendered, so this is a limit of the probe
		r.skip("probe of "+v.source.Path, err.Error())
		return nil
	}
	if err != nil {
		return err
	}
	for _, f := range found.Findings {
		// A ci file may have shown the same fault already.
		same := func(known result.Finding) bool { return keyOf(known) == keyOf(f) }
		if !slices.ContainsFunc(r.report.Findings, same) {
			f.ValuesFile = v.valuesFile
			r.report.Findings = append(r.report.Findings, f)
		}
	}
	if !slices.ContainsFunc(variants, (*variant).hasWorkload) { // all are off, and only the probe has seen them
		r.report.Summary.Workloads += len(found.Table.Pods)
	}
	r.report.Skipped = append(r.report.Skipped, found.Skipped...)
	r.report.Probes = append(r.report.Probes, found.Table)
	return nil
}

func (v *variant) hasWorkload() bool {
	return slices.ContainsFunc(v.Objects, (*manifest.Object).IsWorkload)
}
