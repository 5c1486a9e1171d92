package diff

import (
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/podfit/podfit/internal/placement/expect"
	"github.com/podfit/podfit/internal/scheduling/filter"
)

// crowds are the most pods of a workload on a node, and in a zone.
type crowds [2]expect.Crowd

var (
	domainKeys  = [2]string{corev1.LabelHostname, corev1.LabelTopologyZone}
	domainNames = [2]string{"node", "zone"}
)

func (t *trial) judgeSpread(ctx context.Context) error {
	for _, w := range t.onBothSides() {
		edited := differingFields(w)
		isEdited := slices.ContainsFunc(edited, func(name string) bool { return slices.Contains(spreadFields, name) })
		isMoved := poolsDiffer(w) || t.poolsAreEdited() || slices.Contains(edited, fieldNodes)
		isConstrained := len(filter.AntiAffinityTerms(w.after.pod))+len(filter.HardSpreads(w.after.pod)) > 0
		if len(edited) == 0 && !isMoved && !isConstrained {
			continue // the room that its neighbours leave is no guarantee
		}
		before, err := t.crowdsOf(ctx, t.from, w.before)
		if err != nil {
			return err
		}
		after, err := t.crowdsOf(ctx, t.to, w.after)
		if err != nil {
			return err
		}
		var parts []string
		for i, domain := range domainNames {
			if !isWeaker(before[i], after[i], isEdited, isMoved) {
				continue
			}
			if err := t.to.Confirm(ctx, after[i]); err != nil {
				return err
			}
			parts = append(parts, fmt.Sprintf("%d of its %d pods may now share a %s, where the most was %d",
				after[i].Pods, after[i].Of, domain, before[i].Pods))
		}
		if len(parts) > 0 {
			t.find(spreadWeakened, w.after.Object, causeOf(w, slices.Concat(spreadFields, poolFields)...),
				strings.Join(parts, "; "), "")
		}
	}
	return nil
}

// crowdsOf also notes them in the workload's placement. One that is not known has no pods.
func (t *trial) crowdsOf(ctx context.Context, d *deployment, w *workload) (found crowds, _ error) {
	if w.isStuck || w.isDaemon() {
		return found, nil
	}
	for i, key := range domainKeys {
		switch crowd, err := d.MostTogether(ctx, d.nameOf(w), key); {
		case expect.IsUndecided(err):
			t.skip(fmt.Sprintf("the spread of %s by %s", w.Ref(), domainNames[i]),
				"the search of all allowed placements reached its limit")
		case err != nil:
			return found, err
		default:
			found[i] = crowd
		}
	}
	w.MaxPerNode, w.MaxPerZone = found[0].Pods, found[1].Pods
	return found, nil
}

// isWeaker does not blame a spread for what more replicas do by themselves.
func isWeaker(before, after expect.Crowd, isEdited, isMoved bool) bool {
	if before.Pods == 0 || before.Pods == before.Of || after.Pods <= before.Pods {
		return false
	}
	hasLargerShare := after.Pods*before.Of > before.Pods*after.Of
	return after.Of <= before.Of || after.Pods == after.Of || isEdited && before.Pods == 1 ||
		(isEdited || isMoved) && hasLargerShare
}
