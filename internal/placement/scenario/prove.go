package scenario

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/podfit/podfit/internal/model/result"
	"github.com/podfit/podfit/internal/model/suite"
	"github.com/podfit/podfit/internal/placement/expect"
	"github.com/podfit/podfit/internal/scheduling"
	"github.com/podfit/podfit/internal/scheduling/course"
)

// prove holds a scenario that has been played to every other course that it may take.
func (p *run) prove(ctx context.Context) error {
	if p.ended == nil { // it matched no workload
		return nil
	}
	model, err := p.model(ctx)
	if err != nil {
		return err
	}
	if err := p.proveCompletion(ctx, model); err != nil {
		return err
	}
	if len(p.blockers) > 0 && !p.Blocked {
		return nil // its expectations would fail for the same cause
	}
	played := expect.Scenario{
		Name: p.String(), Record: p.ended, Failed: p.failures, Model: model,
		Replay: func(ctx context.Context, steps course.Course, e suite.Expectation) ([]result.Failure, error) {
			again, err := p.replay(ctx, steps, e)
			return again.failures, err
		},
	}
	verdict, err := played.Prove(ctx, p.Expect)
	p.failures, p.verdict.Skips = append(p.failures, verdict.Failures...), verdict.Skips
	for _, name := range verdict.Proved {
		p.verdict.Proved = append(p.verdict.Proved, p.String()+": "+name)
	}
	for _, name := range verdict.Observed {
		p.verdict.Observed = append(p.verdict.Observed, p.String()+": "+name)
	}
	return err
}

// model is nil where the run alone counts. Only a change that completes shows all the pods that it brings.
func (p *run) model(ctx context.Context) (*course.Model, error) {
	isChange := len(p.moves.Drained)+len(p.moves.LostZones) == 0
	if p.Observed || p.env.Observed || isChange && (len(p.blockers) > 0 || p.unproven != nil) {
		return nil, nil
	}
	if isChange {
		p.moves.Changed = p.ended
	}
	model, err := course.NewModel(ctx, p.installed, p.moves)
	if errors.Is(err, course.ErrNotModelled) {
		return nil, nil
	}
	return model, err
}

func (p *run) proveCompletion(ctx context.Context, model *course.Model) error {
	if p.Action == suite.LoseZone {
		return nil // nothing blocks it
	}
	if p.Blocked && len(p.blockers) > 0 {
		p.verdict.Proved = append(p.verdict.Proved, p.String()+": blocked") // one course that blocks is the proof
		return nil
	}
	if model == nil {
		p.verdict.Observed = append(p.verdict.Observed, p.String())
		return nil
	}
	isNew := func(workload string) bool {
		return !slices.ContainsFunc(p.blockers, func(known result.Failure) bool { return known.Workload == workload })
	}
	courses, err := model.Break(ctx, course.Check{
		Kind: course.Completes, Steps: expect.ImpliedSteps, Subject: func(pod scheduling.Pod) bool {
			return isNew(pod.Workload.String())
		},
	})
	switch {
	case expect.IsUndecided(err):
		p.verdict.Observed = append(p.verdict.Observed, p.String())
	case err != nil:
		return fmt.Errorf("searching its courses: %w", err)
	case len(courses) == 0:
		p.verdict.Proved = append(p.verdict.Proved, p.String())
	}
	for _, found := range courses {
		again, err := p.replay(ctx, found)
		if err != nil {
			return err
		}
		if len(again.blockers) == 0 {
			return expect.NotConfirmed(p.String(), found.Story(p.String()))
		}
		for _, blocker := range again.blockers {
			if isNew(blocker.Workload) {
				p.blockers = append(p.blockers, expect.ByCourse(blocker, found.Story(p.String())))
			}
		}
		if p.Blocked {
			return p.proveCompletion(ctx, model)
		}
	}
	return nil
}

// replay plays the scenario once more, along a course.
func (p *run) replay(ctx context.Context, steps course.Course, expectations ...suite.Expectation) (*run, error) {
	again := &run{Scenario: p.Scenario, env: p.env, course: steps}
	again.Expect, again.OwnExpect = expectations, true
	if err := again.play(ctx); err != nil {
		return again, fmt.Errorf("forcing a counterexample, which `observed: true` avoids: %w", err)
	}
	return again, nil
}
