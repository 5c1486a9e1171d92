// Package jobs runs cases side by side in worker processes, since a process holds only one embedded cluster.
package jobs

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/podfit/podfit/internal/app/runner"
	"github.com/podfit/podfit/internal/model/result"
	"github.com/podfit/podfit/internal/model/suite"
)

// Run deals the cases out to so many workers, and returns their reports in the order of the cases. A worker that dies
// errors its case, and is replaced.
func Run(ctx context.Context, setup Setup, cases []suite.Case, workers int, show func(string)) (*result.Report, error) {
	status, parts := &runner.Status{Cases: cases, Show: show}, make([]*result.Report, len(cases))
	var next atomic.Int64
	var operators sync.Mutex // two may want the same port, for their metrics or probes
	group, ctx := errgroup.WithContext(ctx)
	for range min(workers, len(cases)) {
		group.Go(func() error {
			w := &worker{setup: setup}
			defer w.stop()
			for i := int(next.Add(1)) - 1; i < len(cases); i = int(next.Add(1)) - 1 {
				c := cases[i]
				if c.Operator != nil {
					operators.Lock()
				}
				part, err := w.run(ctx, request{Index: i, File: c.File, Title: result.Title(c.Name, c.Matrix)},
					func(step string) { status.Step(i, step) })
				if c.Operator != nil {
					operators.Unlock()
				}
				if errors.Is(err, errDied) {
					part = runner.Errored(c, err)
				} else if err != nil {
					return err
				}
				if parts[i] = part; part.Cases[0].Matrix == nil {
					part.Cases[0].Matrix = c.Matrix
				}
				status.Done(i)
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	report := &result.Report{}
	for _, part := range parts {
		runner.Merge(report, part)
	}
	return report, nil
}
