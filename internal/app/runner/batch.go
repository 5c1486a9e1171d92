package runner

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/podfit/podfit/internal/cluster"

	"github.com/podfit/podfit/internal/model/result"
	"github.com/podfit/podfit/internal/model/suite"
	"github.com/podfit/podfit/internal/source"
)

// Load reads the cases of suite files, and of the suites in folders. With a bad suite it returns the others' cases too.
func Load(paths []string) ([]suite.Case, error) {
	files, err := suite.Find(paths)
	faults := []error{err}
	var cases []suite.Case
	for _, file := range files {
		if loaded, err := suite.Load(file, source.HoldsChart); err != nil {
			faults = append(faults, err)
		} else {
			cases = append(cases, loaded.Cases...)
		}
	}
	return cases, errors.Join(faults...)
}

// RunAll runs cases in order, and renders each while the one before it runs. It calls start, which may block until
// the cluster is up, only if a case can be run. Bad input goes in the report; an error is the environment's.
func (r *Runner) RunAll(
	ctx context.Context, cases []suite.Case, start func() (cluster.Cluster, error), progress func(string),
) (*result.Report, error) {
	type prepared struct {
		*Prepared
		err error
	}
	var rendering sync.WaitGroup
	defer rendering.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	ahead := make(chan prepared, 4)
	rendering.Go(func() {
		for _, c := range cases {
			p, err := r.Prepare(ctx, c)
			select {
			case ahead <- prepared{p, err}:
			case <-ctx.Done():
				return
			}
		}
	})

	report := &result.Report{Findings: r.Checker.ExpiredWaivers()}
	for i, c := range cases {
		var next prepared
		select {
		case next = <-ahead:
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
		if next.err != nil {
			if !result.IsBadInput(next.err) {
				return nil, next.err
			}
			merge(report, unprepared(c, next.err))
			continue
		}
		running, err := start()
		if err != nil {
			return nil, err
		}
		progress(fmt.Sprintf("case %d of %d: %s: %s", i+1, len(cases), c.Suite, next.Title()))
		merge(report, r.Run(ctx, running, next.Prepared))
	}
	return report, context.Cause(ctx)
}

func unprepared(c suite.Case, err error) *result.Report {
	outcome := caseOf(c)
	outcome.Status, outcome.Reason = result.Skipped, "its input could not be read"
	return &result.Report{Errors: result.InputErrors(err), Cases: []result.Case{outcome}}
}

func merge(whole, part *result.Report) {
	whole.Summary.Workloads += part.Summary.Workloads
	whole.Cases = append(whole.Cases, part.Cases...)
	whole.Findings = append(whole.Findings, part.Findings...)
	whole.Skipped = append(whole.Skipped, part.Skipped...)
	whole.Errors = append(whole.Errors, part.Errors...)
}
