package diff

import (
	"context"
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/podfit/podfit/internal/app/runner"
	"github.com/podfit/podfit/internal/model/manifest"
	"github.com/podfit/podfit/internal/model/result"
	"github.com/podfit/podfit/internal/placement/scenario"
	"github.com/podfit/podfit/internal/scheduling"
	"github.com/podfit/podfit/internal/source"
	"github.com/podfit/podfit/internal/source/helm"
)

const immutableFix = "Undo the edit, or give the object a new name, or delete it before the upgrade."

// blocker is an object of the new side that the upgrade does not get past.
type blocker struct {
	runner.Blocker
	object *manifest.Object
}

// upgrade plays the change over an install of the old side.
func (t *trial) upgrade(ctx context.Context) ([]blocker, error) {
	if t.from.Installed == nil {
		return nil, nil
	}
	from, err := t.startOfUpgrade()
	if err != nil {
		return nil, err
	}
	objects, err := t.asUpgrade(ctx)
	if err != nil {
		return nil, err
	}
	objects = slices.Concat(editedLimits(t.to.Given, t.from.Given), objects)
	var found []runner.Blocker
	if t.poolsAreEdited() {
		found, err = t.migrate(ctx, from, objects)
	} else {
		var outcome scenario.Outcome
		found, outcome, err = t.Upgrade(ctx, from, objects)
		t.isObserved = len(outcome.Observed) > 0
		for _, skip := range outcome.Skipped {
			t.skip("the upgrade of "+skip.What, skip.Reason)
		}
	}
	var blockers []blocker
	for _, b := range found {
		b.Object = b.Object.ID()
		if at := slices.IndexFunc(objects, func(o *manifest.Object) bool { return idOf(o) == b.Object }); at >= 0 {
			blockers = append(blockers, blocker{b, objects[at]})
		}
	}
	return blockers, err
}

// editedLimits returns the quotas and LimitRanges of one side that the other lacks, or has otherwise.
func editedLimits(own, other []*manifest.Object) []*manifest.Object {
	return only(own, func(o *manifest.Object) bool {
		return isLimit(o) && !sameObjects([]*manifest.Object{o}, only(other, isNamedAs(o)))
	})
}

// startOfUpgrade is the old side, with what the change adds to other releases for this one. Their limits that change
// come with the upgrade, since the old pods did not have to meet them.
func (t *trial) startOfUpgrade() (*runner.Prepared, error) {
	start := t.from.Revision
	added := only(t.to.Given, func(o *manifest.Object) bool {
		return !isLimit(o) && !slices.ContainsFunc(slices.Concat(start.Given, start.Objects), isNamedAs(o))
	})
	outdated := editedLimits(start.Given, t.to.Given)
	if len(added)+len(outdated) == 0 {
		return t.from.prepared, nil
	}
	kept := only(start.Given, func(o *manifest.Object) bool { return !slices.Contains(outdated, o) })
	start.Given = slices.Concat(kept, added)
	return start.Prepare()
}

// asUpgrade renders a chart again, as the revision after the old side.
func (t *trial) asUpgrade(ctx context.Context) ([]*manifest.Object, error) {
	if !t.after.Source.HasRevisions() || sameObjects(t.before.Objects, t.after.Objects) {
		return t.to.Objects, nil
	}
	chart, err := t.after.Release.Sources[0].WithOptions(ctx, func(opts helm.Options) (helm.Options, error) {
		return t.from.prepared.UpgradeOptions(ctx, opts)
	})
	if err != nil {
		return nil, err
	}
	upgraded, err := source.Load(ctx, t.checker.Config().Workloads, chart)
	if err != nil {
		return nil, err
	}
	next := t.to.Revision
	next.Objects = t.known(upgraded, upgraded.Objects)
	_, err = next.Prepare() // for the limit on pods
	return next.Objects, err
}

// migrate plays a change of the pools, and again for each volume that could have been made where its pod can no
// longer go.
func (t *trial) migrate(ctx context.Context, from *runner.Prepared, to []*manifest.Object) ([]runner.Blocker, error) {
	if sameObjects(t.before.Objects, t.after.Objects) {
		to = nil
	}
	blockers, err := t.Migrate(ctx, from, to, t.to.Pools, nil)
	for _, w := range t.onBothSides() {
		isBlocker := func(b runner.Blocker) bool { return b.Object.ID() == w.after.id() }
		for _, key := range []string{corev1.LabelTopologyZone, corev1.LabelHostname} {
			if err != nil || w.before.Fields[fieldClaims] == "" || w.after.isStuck ||
				slices.ContainsFunc(blockers, isBlocker) {
				break
			}
			var more []runner.Blocker
			more, err = t.migrateFrom(ctx, from, to, w, key)
			blockers = append(blockers, only(more, isBlocker)...)
		}
	}
	return blockers, err
}

// migrateFrom starts with a pod in a zone, or on a node, that the new side does not reach.
func (t *trial) migrateFrom(
	ctx context.Context, from *runner.Prepared, to []*manifest.Object, w counterparts, key string,
) ([]runner.Blocker, error) {
	install, err := t.from.CourseOnto(ctx, t.from.nameOf(w.before), func(old scheduling.Node) bool {
		return !slices.ContainsFunc(w.after.reach, func(node scheduling.Node) bool {
			return node.Labels[key] == old.Labels[key]
		})
	})
	if install == nil {
		return nil, err
	}
	blockers, err := t.Migrate(ctx, from, to, t.to.Pools, install)
	for i := range blockers {
		blockers[i].Story = install.Story("")
	}
	return blockers, err
}

// judgeBlockers leaves out what another finding has said, and what was wrong before.
func (t *trial) judgeBlockers(blockers []blocker) {
	for _, b := range blockers {
		var w counterparts
		if at := slices.IndexFunc(t.workloads, func(w counterparts) bool {
			return w.after != nil && w.after.id() == b.Object
		}); at >= 0 {
			w = t.workloads[at]
		}
		isImmutable := b.IsRefused && !slices.Contains(t.to.Refused, b.Object) && !b.object.Invalid
		switch {
		case slices.Contains(t.from.Refused, b.Object):
		case isImmutable && (t.after.Source.Forces() || isRecreated(b.object)):
		case isImmutable:
			t.find(upgradeBlocked, b.object, refusedField(b.Message), withoutValues(b.Message), immutableFix)
		case t.hasNewError(b.object), w.before != nil && w.before.isStuck, w.after != nil && w.after.wasStuck:
		default:
			t.find(upgradeBlocked, b.object, causeOf(w, roomFields...), told(b.Failure), "")
		}
	}
}

func (p *change) hasNewError(o *manifest.Object) bool {
	return slices.ContainsFunc(slices.Concat(p.found, p.judged), func(f result.Finding) bool {
		return f.Severity == result.Error && f.Object == o.Ref() && f.Namespace == o.GetNamespace()
	})
}

// isRecreated reports whether Flux or Argo CD is told to delete an object that it cannot update.
func isRecreated(o *manifest.Object) bool {
	const force = "kustomize.toolkit.fluxcd.io/force"
	return strings.EqualFold(o.Annotation(force), "enabled") || strings.EqualFold(o.GetLabels()[force], "enabled") ||
		strings.Contains(o.Annotation("argocd.argoproj.io/sync-options"), "Force=true")
}

var firstField = regexp.MustCompile(`is (?:invalid|forbidden): \[?(spec[\w.]*)`)

func refusedField(message string) string {
	if match := firstField.FindStringSubmatch(message); match != nil {
		return match[1]
	}
	return ""
}

// withoutValues drops the values and the diff that the API server prints, which may hold a container's environment.
func withoutValues(message string) string {
	message, _, _ = strings.Cut(message, "\n")
	head, rest, hasValue := strings.Cut(message, "Invalid value: ")
	value := json.NewDecoder(strings.NewReader(rest))
	if !hasValue || value.Decode(new(any)) != nil {
		return head
	}
	return head + withoutValues(strings.TrimPrefix(rest[value.InputOffset():], ": "))
}
