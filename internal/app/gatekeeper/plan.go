package gatekeeper

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pmezard/go-difflib/difflib"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/podfit/podfit/internal/model/manifest"
	"github.com/podfit/podfit/internal/util/phrase"
)

// Plan is what a sync would do. Making one changes nothing.
type Plan struct {
	// Unserved lists the kinds that rules read but the cluster lacks. They are left out of the SyncSet.
	Unserved []string
	// Leftovers are what podfit applied before, and would remove if asked to prune.
	Leftovers []string
	// Kept lists the templates that are not pruned, because that would delete someone else's constraints.
	Kept []string

	cluster                                    *Cluster
	syncSets, templates, constraints, removals []step
}

// step is one object. Its Verb is empty if the cluster has it as it should be.
type step struct {
	Change
	object *unstructured.Unstructured
}

// Changes lists what Apply would do, in order.
func (p *Plan) Changes() []Change {
	var changes []Change
	for _, s := range slices.Concat(p.syncSets, p.templates, p.constraints, p.removals) {
		if s.Verb != "" {
			changes = append(changes, s.Change)
		}
	}
	return changes
}

// Plan compares the bundle with the cluster. It reports every object that is in the way or that the cluster refuses.
func (c *Cluster) Plan(ctx context.Context, b *Bundle, prune bool) (*Plan, error) {
	if err := c.requireGatekeeper(ctx); err != nil {
		return nil, err
	}
	p := &Plan{cluster: c}
	var refusals []error
	for _, r := range b.Rules {
		err := p.addRule(ctx, r)
		if _, isRefusal := errors.AsType[notOwnedError](err); err != nil && !isRefusal {
			return nil, err
		}
		refusals = append(refusals, err)
	}
	if err := errors.Join(refusals...); err != nil {
		return nil, err
	}
	if err := p.addLeftovers(ctx, templateKind, prune); err != nil {
		return nil, err
	}
	if err := p.addSyncSet(ctx, b.inventory()); err != nil {
		return nil, err
	}
	return p, p.addLeftovers(ctx, syncSetKind, prune)
}

// notOwnedError is an object that has the name of one of podfit's, but that podfit did not apply.
type notOwnedError struct{ live *unstructured.Unstructured }

func (f notOwnedError) Error() string {
	var managers []string
	for _, entry := range f.live.GetManagedFields() {
		if entry.Subresource == "" {
			managers = append(managers, entry.Manager)
		}
	}
	by := ""
	if len(managers) > 0 {
		by = " (written by " + phrase.Some(managers, 3) + ")"
	}
	return fmt.Sprintf("%s exists%s, and podfit did not apply it; nothing was changed", ref(f.live), by)
}

func (p *Plan) addSyncSet(ctx context.Context, kinds []schema.GroupVersionKind) error {
	synced, err := p.keptSyncKinds(ctx)
	if err != nil {
		return err
	}
	for _, kind := range kinds {
		served, err := p.cluster.serves(ctx, kind)
		if err != nil {
			return err
		}
		if served {
			synced = append(synced, kind)
		} else {
			p.Unserved = append(p.Unserved, kind.GroupVersion().String()+"/"+kind.Kind)
		}
	}
	if len(synced) == 0 {
		return nil
	}
	slices.SortFunc(synced, compareKinds)
	syncSet, err := newSyncSet(slices.Compact(synced))
	if err != nil {
		return err
	}
	s, err := p.cluster.compare(ctx, syncSet, true)
	p.syncSets = []step{s}
	return err
}

// keptSyncKinds lists the kinds that are synced now, if an old template stays: without its data it would misjudge.
func (p *Plan) keptSyncKinds(ctx context.Context) ([]schema.GroupVersionKind, error) {
	if len(p.Leftovers)+len(p.Kept) == 0 {
		return nil, nil
	}
	live, err := p.cluster.get(ctx, syncSetKind, owner)
	if live == nil || err != nil || !isOwned(live) {
		return nil, err
	}
	var spec struct {
		GVKs []metav1.GroupVersionKind `json:"gvks"`
	}
	if err := manifest.Convert(live.Object["spec"], &spec); err != nil {
		return nil, err
	}
	var kinds []schema.GroupVersionKind
	for _, kind := range spec.GVKs {
		kinds = append(kinds, schema.GroupVersionKind(kind))
	}
	return kinds, nil
}

func (p *Plan) addRule(ctx context.Context, r Rule) error {
	template, err := p.cluster.compare(ctx, r.template, true)
	if err != nil {
		return err
	}
	constraint, err := p.cluster.compare(ctx, r.constraint, false)
	p.templates, p.constraints = append(p.templates, template), append(p.constraints, constraint)
	return err
}

// compare asks the API server what an apply would give. A constraint's kind may be missing, or have an older schema,
// so unless the answer is required, a refusal is left for Apply to meet once the template is in place.
func (c *Cluster) compare(ctx context.Context, wanted *unstructured.Unstructured, required bool) (step, error) {
	s := step{Change: Change{Name: ref(wanted)}, object: wanted}
	live, err := c.get(ctx, wanted.GroupVersionKind(), wanted.GetName())
	if err != nil {
		return s, fmt.Errorf("cannot read %s: %w", s.Name, err)
	}
	if live != nil && !isOwned(live) {
		return s, notOwnedError{live}
	}
	after, err := c.apply(ctx, wanted, metav1.DryRunAll)
	if err != nil && required {
		return s, fmt.Errorf("cannot apply %s: %w", s.Name, err)
	} else if err != nil {
		after = wanted
	}
	if s.Diff, err = diff(live, after); live == nil {
		s.Verb = Create
	} else if s.Diff != "" {
		s.Verb = Update
	}
	if live == nil && wanted.GroupVersionKind() == templateKind {
		s.Diff = "" // hundreds of lines of Rego, which `export` shows
	}
	return s, err
}

func diff(before, after *unstructured.Unstructured) (string, error) {
	var sides [2][]string
	for i, object := range []*unstructured.Unstructured{before, after} {
		if object == nil {
			continue
		}
		text, err := toYAML(tree{
			"metadata": tree{"labels": object.GetLabels(), "annotations": object.GetAnnotations()},
			"spec":     object.Object["spec"],
		})
		if err != nil {
			return "", err
		}
		sides[i] = slices.Collect(strings.Lines(text))
	}
	return difflib.GetUnifiedDiffString(difflib.UnifiedDiff{A: sides[0], B: sides[1], Context: 3})
}

// addLeftovers finds the objects of a kind that podfit applied and no longer wants, constraints before their templates.
func (p *Plan) addLeftovers(ctx context.Context, kind schema.GroupVersionKind, prune bool) error {
	labelled, err := p.cluster.list(ctx, kind, managedByLabel+"="+owner)
	if err != nil {
		return fmt.Errorf("cannot list each %s: %w", kind.Kind, err)
	}
	var leftovers []unstructured.Unstructured
	for _, live := range labelled {
		wanted := slices.ContainsFunc(slices.Concat(p.syncSets, p.templates), func(s step) bool {
			return s.Name == ref(&live)
		})
		if wanted || !isOwned(&live) {
			continue
		}
		found, err := p.withConstraints(ctx, live)
		if err != nil {
			return err
		}
		leftovers = append(leftovers, found...)
	}
	for _, live := range leftovers {
		if prune {
			p.removals = append(p.removals, step{Change{Verb: Remove, Name: ref(&live)}, &live})
		} else {
			p.Leftovers = append(p.Leftovers, ref(&live))
		}
	}
	return nil
}

// withConstraints lists what goes with a leftover. Gatekeeper deletes every constraint of a deleted template,
// so a template stays while it has any that are not podfit's.
func (p *Plan) withConstraints(
	ctx context.Context, leftover unstructured.Unstructured,
) ([]unstructured.Unstructured, error) {
	kind, isTemplate, _ := unstructured.NestedString(leftover.Object, "spec", "crd", "spec", "names", "kind")
	if !isTemplate {
		return []unstructured.Unstructured{leftover}, nil
	}
	constraints, err := p.cluster.list(ctx, constraintGroup.WithKind(kind), "")
	if err != nil {
		return nil, fmt.Errorf("cannot list each %s: %w", kind, err)
	}
	owned := slices.DeleteFunc(slices.Clone(constraints), func(c unstructured.Unstructured) bool {
		return !isOwned(&c)
	})
	if len(owned) < len(constraints) {
		p.Kept = append(p.Kept, ref(&leftover))
		return owned, nil
	}
	return append(owned, leftover), nil
}
