package policy

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"

	"github.com/podfit/podfit/internal/model/manifest"
	"github.com/podfit/podfit/internal/model/owners"
	"github.com/podfit/podfit/internal/model/result"
)

// Input is one release and the objects that the cluster already has.
type Input struct {
	// Objects are reviewed, each with the others as its inventory.
	Objects []*manifest.Object
	// Given objects and Nodes are inventory only.
	Given []*manifest.Object
	Nodes []*corev1.Node
}

// Evaluate runs the enabled rules on every object, and returns the findings in report order.
// If users' rules fail or run away, it returns all other findings with a *RuleError.
func (e *Engine) Evaluate(ctx context.Context, in Input) ([]result.Finding, error) {
	subjects := e.newItems(in.Objects)
	links := owners.Find(in.Objects)
	for _, subject := range subjects {
		subject.owner = links[subject.Object]
	}
	nodes, err := e.nodeItems(in.Nodes)
	if err != nil {
		return nil, err
	}
	inv := newInventory(slices.Concat(e.newItems(in.Given), subjects, nodes))
	var plans []*plan
	for _, d := range e.enabled {
		if err := d.program.prepare(); err != nil {
			return nil, fmt.Errorf("compile the shipped rules: %w", err)
		}
		plans = append(plans, e.newPlan(d, inv))
	}

	found := make([][]result.Finding, len(subjects))
	group, ctx := errgroup.WithContext(ctx)
	var next atomic.Int64
	for range min(runtime.GOMAXPROCS(0), len(subjects)) {
		group.Go(func() (err error) {
			worker := newReviewer(e.timeout)
			defer context.AfterFunc(ctx, worker.cancel.Cancel)()
			for i := next.Add(1) - 1; i < int64(len(subjects)) && err == nil; i = next.Add(1) - 1 {
				found[i], err = worker.review(ctx, int(i), subjects[i], plans)
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	findings := withoutRepeats(subjects, found, plans)
	slices.SortStableFunc(findings, result.CompareFindings)
	return findings, ruleError(plans, subjects)
}
