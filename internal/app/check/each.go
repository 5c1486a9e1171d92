package check

import (
	"context"
	"errors"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/podfit/podfit/internal/model/result"
	"github.com/podfit/podfit/internal/source"
)

// Checked is one release of a run, with all that the run found in it.
type Checked struct {
	Source source.Source
	Examined
	// Failed is set if some of its input could not be read.
	Failed bool

	valuesFiles []string
}

// Locate points further findings on the release's objects at the lines to change.
func (c Checked) Locate(ctx context.Context, findings []result.Finding) {
	c.locate(ctx, c.valuesFiles, findings)
}

// part is the run of one source, which has a report of its own.
type part struct {
	run
	source source.Source
	loaded Examined
	// err is that of loading, which other parts read while this one is judged.
	err, judgeErr error
}

// sources checks the sources side by side. Those that are no chart may need each other, so all are loaded first.
func (r *run) sources(ctx context.Context, sources []source.Source) error {
	parts := make([]*part, len(sources))
	for i, s := range sources {
		parts[i] = &part{run: *r, source: s}
		parts[i].report, parts[i].last = &result.Report{}, Examined{Release: &source.Release{}}
	}
	others := slices.DeleteFunc(slices.Clone(parts), func(p *part) bool { return p.source.IsChart() })
	onEveryCore(others, func(p *part) {
		p.loaded, p.err = r.examinedOf(source.Load(ctx, r.config.Workloads, p.source))
	})
	onEveryCore(parts, func(p *part) {
		if p.source.IsChart() {
			r.Progress.Set("checking " + p.source.Path)
			p.err = p.chart(ctx, p.source)
		} else {
			p.judgeErr = p.check(ctx, others)
		}
	})
	for _, p := range parts {
		err := errors.Join(p.err, p.judgeErr)
		if err := r.recordBadInput(err); err != nil {
			return err
		}
		r.join(p.report)
		r.unmasked = append(r.unmasked, p.unmasked...)
		if r.Each != nil {
			p.last.Findings, p.last.Skipped = r.config.Apply(r.rules, slices.Clone(p.report.Findings)), p.report.Skipped
			r.Each(Checked{Source: p.source, Examined: p.last, Failed: err != nil, valuesFiles: r.valuesFiles})
		}
	}
	return nil
}

func onEveryCore(parts []*part, work func(*part)) {
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for _, p := range parts {
		group.Go(func() error { work(p); return nil })
	}
	_ = group.Wait() // each part keeps its error
}

func (r *run) join(part *result.Report) {
	all := r.report
	all.Findings, all.Skipped = append(all.Findings, part.Findings...), append(all.Skipped, part.Skipped...)
	all.Checked, all.Probes = append(all.Checked, part.Checked...), append(all.Probes, part.Probes...)
	all.Summary.Workloads += part.Summary.Workloads
}
