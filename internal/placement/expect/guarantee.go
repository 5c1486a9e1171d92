package expect

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/podfit/podfit/internal/model/result"
	"github.com/podfit/podfit/internal/scheduling"
	"github.com/podfit/podfit/internal/scheduling/search"
)

// goal is the check as a property of any placement, or nil if the check is only ever observed.
func (j *judge) goal(c check) search.Goal {
	switch c.name {
	case checkOnlyOn, checkNeverOn:
		return search.KeepOff(c.subject.pods, c.forbids)
	case checkMaxPerNode:
		return search.AtMostPerNode(c.subject.pods, c.number)
	case checkMinZones:
		return search.AcrossZones(j.lasting(c.subject).pods, c.number)
	case checkApartFrom:
		return search.Apart(c.subject.pods, c.other.pods)
	case checkAlongside:
		return search.Alongside(c.followers().pods, c.other.pods)
	}
	return nil
}

// prover judges checks that held in this run against every placement that the scheduler allows.
type prover struct {
	*judge
	replay *search.Replay // made on first use
	skips  []result.Skip
}

func (g *prover) guarantee(ctx context.Context, c check) ([]result.Failure, error) {
	goal := g.goal(c)
	if goal == nil {
		return nil, nil
	}
	found, err := g.search(ctx, c, goal)
	if found == nil {
		return nil, err
	}
	return g.broken(c, found)
}

// search returns an allowed placement that breaks the goal, or nil. If the search gives up, it records a skip.
func (g *prover) search(ctx context.Context, c check, goal search.Goal) (_ *search.Counterexample, err error) {
	if g.replay == nil {
		if g.replay, err = search.NewReplay(ctx, g.record); err != nil {
			return nil, fmt.Errorf("replaying the install: %w", err)
		}
	}
	found, err := g.replay.Break(ctx, goal)
	if found == nil && err == nil {
		found, err = g.breakByPreemption(ctx, c, goal)
	}
	switch {
	case errors.Is(err, search.ErrUnproven):
		g.skips = append(g.skips, result.Skip{
			What: fmt.Sprintf("%s of %s", c.name, c.subject.name()),
			Reason: "unproven: it held in this run, but the search of all allowed placements spent its budget. " +
				"Use fewer nodes or replicas, or set `observed: true`",
			Unproven: true,
		})
		return nil, nil
	case err != nil:
		return nil, fmt.Errorf("searching the placements for %s of %s: %w", c.name, c.subject.name(), err)
	}
	return found, nil
}

// broken words a counterexample by judging it as if it had been observed.
func (g *prover) broken(c check, found *search.Counterexample) ([]result.Failure, error) {
	hypothetical := *g.judge
	hypothetical.record = &scheduling.Record{Nodes: g.record.Nodes, Workloads: g.record.Workloads, Pods: found.Pods}
	hypothetical.has = "could have"
	failures := hypothetical.examine(c)
	if len(failures) == 0 {
		return nil, fmt.Errorf("the counterexample to %s of %s does not break it", c.name, c.subject.name())
	}
	for i := range failures {
		failures[i].Fix += " To test only a preference, set `observed: true`."
	}
	return g.byLuck(found, failures), nil
}

// byLuck adds a counterexample to its failures.
func (g *prover) byLuck(found *search.Counterexample, failures []result.Failure) []result.Failure {
	var example []result.Pod
	for _, i := range found.Order {
		pod := found.Pods[i]
		example = append(example, pod.Report(g.nodes[pod.Spec.NodeName].Pool))
	}
	for i := range failures {
		failures[i].Message += "; it held in this run, but the scheduler is free to break it"
		failures[i].Counterexample = slices.Clone(example)
	}
	return failures
}
