package expect

import (
	"context"
	"fmt"

	"github.com/podfit/podfit/internal/model/result"
	"github.com/podfit/podfit/internal/scheduling"
	"github.com/podfit/podfit/internal/scheduling/course"
)

const (
	keepOffFix = "Keep the pod off such nodes with nodeSelector, or remove the field that is named."
	claimFix   = "Give the PersistentVolumeClaim a StorageClass that exists, " +
		"or leave storageClassName out for the default: " +
		`"" asks for no class. A claim, class or PersistentVolume that the cluster already holds goes under ` +
		"`given`."
	shareDiskFix = "Keep the pods of a ReadWriteOnce PersistentVolumeClaim on one node with podAffinity, " +
		"or give each its own, or use ReadWriteMany."
)

// proveScheduled looks for a course of the install in which a pod stays Pending, or is bound and does not run.
// Workloads that have failed `scheduled` in the run, or that `pending` covers, are left out.
func (g *prover) proveScheduled(ctx context.Context) error {
	known := map[scheduling.Workload]bool{}
	for _, l := range g.missingPodsOf(g.match("*", false)) {
		known[l.workload] = true
	}
	isJudged := remembered(func(pod scheduling.Pod) bool {
		return !pod.Given && !known[pod.Workload] && !g.excused(pod.Workload)
	})
	var courses []course.Course
	model, err := g.model(ctx)
	if err == nil {
		courses, err = model.Break(ctx, course.Check{Kind: course.Scheduled, Subject: isJudged, Steps: ImpliedSteps})
	}
	switch {
	case IsUndecided(err):
		g.Observed = append(g.Observed, result.CheckScheduled)
	case err != nil:
		return fmt.Errorf("searching the courses of the install: %w", err)
	case len(courses) == 0 && len(g.Failures) == 0:
		g.Proved = append(g.Proved, result.CheckScheduled)
	}
	for _, found := range courses {
		forced, err := g.Replay(ctx, found)
		if err != nil {
			return err
		}
		j := newJudge(forced, nil)
		j.excused = func(w scheduling.Workload) bool { return !isJudged(scheduling.Pod{Workload: w}) }
		failures := j.scheduled()
		if len(failures) == 0 {
			return NotConfirmed(result.CheckScheduled, found.Story(""))
		}
		for _, failure := range failures {
			g.Failures = append(g.Failures, ByCourse(failure, found.Story("")))
		}
	}
	return nil
}

// model is made on first use.
func (g *prover) model(ctx context.Context) (*course.Model, error) {
	if g.courses == nil && g.modelErr == nil {
		g.courses, g.modelErr = course.NewModel(ctx, g.record, course.Scenario{})
	}
	return g.courses, g.modelErr
}
