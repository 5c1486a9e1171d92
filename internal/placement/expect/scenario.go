package expect

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/podfit/podfit/internal/model/result"
	"github.com/podfit/podfit/internal/model/suite"
	"github.com/podfit/podfit/internal/scheduling"
	"github.com/podfit/podfit/internal/scheduling/course"
	"github.com/podfit/podfit/internal/util/phrase"
	"github.com/podfit/podfit/internal/util/progress"
)

// Scenario is a scenario that has been played once.
type Scenario struct {
	Name string
	// Record is the cluster as it ended, and Failed the expectations that broke on the way.
	Record *scheduling.Record
	Failed []result.Failure
	// Model is nil if the scenario is judged only as it ran.
	Model *course.Model
	// Replay plays it again along a course, and returns what then breaks of one expectation.
	Replay func(context.Context, course.Course, suite.Expectation) ([]result.Failure, error)
}

// Prove holds the expectations that held in the run to every course that the scenario may take.
func (s Scenario) Prove(ctx context.Context, expectations []suite.Expectation) (v Verdict, _ error) {
	j := newJudge(s.Record, expectations)
	for _, e := range expectations {
		checks, _ := j.checksOf(e) // a pattern that matches nothing has failed in the run
		for _, c := range checks {
			if slices.ContainsFunc(s.Failed, func(f result.Failure) bool { return f.Check == c.name }) {
				continue
			}
			if e.Observed || s.Model == nil {
				v.Observed = append(v.Observed, c.String())
			} else if err := s.prove(ctx, &v, e, c); err != nil {
				return v, err
			}
		}
	}
	return v, nil
}

func (s Scenario) prove(ctx context.Context, v *Verdict, e suite.Expectation, c check) error {
	progress.Step(ctx, "proving "+s.Name+": "+c.String())
	courses, err := s.Model.Break(ctx, c.forCourses())
	switch {
	case errors.Is(err, course.ErrNotModelled):
		v.Observed = append(v.Observed, c.String())
	case IsUndecided(err):
		v.unproven(c)
	case err != nil:
		return fmt.Errorf("searching the courses for %s: %w", c, err)
	case len(courses) == 0:
		v.Proved = append(v.Proved, c.String())
	}
	for _, found := range courses {
		failures, err := s.Replay(ctx, found, e)
		if err != nil {
			return err
		}
		failures = slices.DeleteFunc(failures, func(f result.Failure) bool { return f.Check != c.name })
		if len(failures) == 0 {
			return NotConfirmed(c.String(), found.Story(s.Name))
		}
		for _, failure := range failures {
			failure.Fix += observedFix
			if !slices.ContainsFunc(v.Failures, func(f result.Failure) bool {
				return f.Check == c.name && f.Workload == failure.Workload
			}) {
				v.Failures = append(v.Failures, ByCourse(failure, found.Story(s.Name)))
			}
		}
	}
	return nil
}

// ByCourse words a failure that happened only when a course was forced.
func ByCourse(failure result.Failure, story []string) result.Failure {
	failure.Message += "; that did not happen in the first run, but Kubernetes is free to take this course"
	failure.Story = story
	return failure
}

// forCourses is the check as the search of courses wants it.
func (c check) forCourses() course.Check {
	kind := map[string]course.Kind{
		checkOnlyOn: course.KeepOff, checkNeverOn: course.KeepOff, checkOnEvery: course.OnEvery,
		checkMaxPerNode: course.MaxPerNode, checkMinZones: course.MinZones, checkMinReady: course.MinReady,
		CheckAlwaysReady: course.AlwaysReady, checkPending: course.Pending, checkApartFrom: course.Apart,
		checkAlongside: course.Alongside,
	}[c.name]
	converted := course.Check{
		Kind: kind, Number: c.number, Nodes: c.forbids, Steps: writtenSteps,
		Subject: remembered(func(pod scheduling.Pod) bool {
			return !pod.Given && Matches(c.subject.pattern, pod.Workload)
		}),
		Other: remembered(func(pod scheduling.Pod) bool { return Matches(c.other.pattern, pod.Workload) }),
	}
	if c.name == checkOnEvery {
		converted.Nodes = func(node scheduling.Node) bool { return slices.Contains(c.pools, node.Pool) }
	}
	return converted
}

// remembered spares a search from matching a pattern at every step.
func remembered(picks func(scheduling.Pod) bool) func(scheduling.Pod) bool {
	known := map[scheduling.Workload]bool{}
	return func(pod scheduling.Pod) bool {
		if _, found := known[pod.Workload]; !found {
			known[pod.Workload] = picks(pod)
		}
		return known[pod.Workload]
	}
}

// StillApplying returns what of a case's expectations can be judged again after a rollout or an upgrade. Hooks and
// Jobs have ended by then, and an upgrade may have dropped a workload.
func StillApplying(install, after *scheduling.Record, expectations []suite.Expectation) []suite.Expectation {
	hasPod := func(r *scheduling.Record, pattern string, lasts bool) bool {
		return slices.ContainsFunc(r.Pods, func(pod scheduling.Pod) bool {
			return pod.Lasts() == lasts && pod.Controller.Kind != "Job" == lasts && Matches(pattern, pod.Workload)
		})
	}
	var applying []suite.Expectation
	for _, e := range expectations {
		if !hasPod(after, e.Pods, true) {
			continue
		}
		if e.Pending != nil && *e.Pending > 0 { // those may have been hooks, and any other blocks the scenario
			e.Pending = nil
		}
		for _, other := range []*string{&e.ApartFrom, &e.Alongside} {
			if !hasPod(after, *other, true) {
				*other = ""
			}
		}
		if hasPod(install, e.Pods, false) { // they counted towards these
			e.MinZones, e.OnEvery = nil, nil
		}
		applying = append(applying, e)
	}
	return applying
}

func (j *judge) alwaysReady(c check) []result.Failure {
	now := 0
	for _, pod := range j.placed(c.subject) {
		if pod.Ready {
			now++
		}
	}
	ready, fewest := now, now
	for _, change := range slices.Backward(j.record.Readiness) {
		if slices.Contains(c.subject.workloads, change.Workload) {
			ready -= change.Delta
			fewest = min(fewest, ready)
		}
	}
	if fewest >= c.number {
		return nil
	}
	fix := "Let fewer pods go at once: a PodDisruptionBudget limits a drain, maxUnavailable a rollout, and a " +
		"topologySpreadConstraint over zones what the loss of one takes."
	switch { // where a PodDisruptionBudget would only block the drain
	case now < c.number && len(j.missingPodsOf(c.subject)) > 0:
		fix = "Let the pods that are missing run on another node, or spread the replicas so that enough keep theirs."
	case max(ready, now) <= c.number: // ready is now the count from before the scenario
		fix = fmt.Sprintf("Run more than %s, so that one can go. A rollout may instead start the new pod first "+
			"(maxUnavailable: 0).", phrase.Count(c.number, "replica"))
	}
	return c.fail(fmt.Sprintf("%s was down to %d Ready, fewer than %d", c.subject, max(fewest, 0), c.number), fix)
}
