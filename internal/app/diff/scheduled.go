package diff

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/podfit/podfit/internal/model/result"
	"github.com/podfit/podfit/internal/scheduling"
)

// judgeScheduled reports the workloads that may lack a node in an install of the new side, and could not in the old.
func (t *trial) judgeScheduled(ctx context.Context) error {
	var judged []*workload
	for _, w := range t.workloads {
		if w.after != nil && w.after.isDeployed {
			judged = append(judged, w.after)
		}
	}
	failures, isProved, err := t.to.unscheduled(ctx, judged)
	if err != nil {
		return err
	}
	if !isProved {
		t.skip("other placements of "+t.name, "the search for a pod with no node gave up, so one run was judged")
	}
	for _, w := range t.workloads {
		failure, fails := failures[w.after]
		if !fails {
			continue
		}
		id := nowUnschedulable
		if w.before == nil { // no pod of it had a place
			id = upgradeBlocked
		} else if isNew, err := t.hadPlaces(ctx, w); err != nil {
			return err
		} else if !isNew {
			w.after.wasStuck = true
			t.skip("placement of "+w.after.Ref(),
				"it lacks a node on both sides: "+cmp.Or(w.after.whyStuck, failure.Message))
			continue
		}
		if id == nowUnschedulable || !t.hasNewError(w.after.Object) {
			t.find(id, w.after.Object, causeOf(w, roomFields...), told(failure), "")
		}
	}
	return nil
}

// hadPlaces reports whether the old side did better than the new one, on which the workload may lack a node.
func (t *trial) hadPlaces(ctx context.Context, w counterparts) (bool, error) {
	switch {
	case !w.before.isDeployed:
		return true, nil
	case w.before.isStuck:
		return w.after.isStuck && w.after.placed < w.before.placed, nil
	case w.after.isStuck:
		return true, nil
	}
	failures, _, err := t.from.unscheduled(ctx, []*workload{w.before})
	return len(failures) == 0, err
}

// unscheduled finds the workloads of which a pod has, or may have, no node.
func (d *deployment) unscheduled(
	ctx context.Context, open []*workload,
) (failures map[*workload]result.Failure, isProved bool, _ error) {
	failures, isProved = map[*workload]result.Failure{}, true
	for len(open) > 0 {
		byName := map[string]*workload{}
		for _, w := range open {
			byName[d.nameOf(w).String()] = w
		}
		verdict, err := d.Scheduled(ctx, func(id scheduling.Workload) bool {
			return byName[id.String()] != nil && byName[id.String()].id() == id.ID()
		})
		if err != nil {
			return nil, false, err
		}
		isProved = isProved && len(verdict.Observed) == 0
		for _, failure := range verdict.Failures {
			failures[byName[failure.Workload]] = failure
		}
		// A course shows some of the workloads that can fail, so the others are asked about again.
		open = only(open, func(w *workload) bool {
			_, fails := failures[w]
			return !fails && len(verdict.Failures) > 0
		})
	}
	return failures, isProved, nil
}

// told is a failure with the course that leads to it.
func told(failure result.Failure) string {
	message := strings.TrimPrefix(failure.Message, failure.Workload+" ")
	return strings.Join(slices.Concat([]string{message}, failure.Story), "\n")
}
