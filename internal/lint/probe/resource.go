package probe

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/podfit/podfit/internal/lint/probe/keypath"
	"github.com/podfit/podfit/internal/lint/probe/trace"
	"github.com/podfit/podfit/internal/model/manifest"
	"github.com/podfit/podfit/internal/source/render"
)

// resource is a custom resource with no mapping that scheduling keys reach. Its operator may make pods of it.
type resource struct {
	ref string
	// off says that the user's values leave it off.
	off bool
	// keys reach it in a field of their own name.
	keys [fieldCount][]*attempt
}

// probeResources sets the keys that are printed by templates which make no workload. That needs no knowledge of the
// objects: it gives the keys that break the render, and records where the others arrive.
func (j *judge) probeResources(ctx context.Context) []*fault {
	var templates []*template
	for _, t := range j.chart.templates {
		if len(j.workloadSites(t)) == 0 && !t.isNotes() && !slices.Contains(templatesOf(j.pods), t) {
			templates = append(templates, t)
		}
	}
	type found struct {
		faults    []*fault
		resources []*resource
	}
	var faults []*fault
	for _, f := range each(templates, func(t *template) (f found) {
		f.faults, f.resources = j.probeTemplate(ctx, t)
		return f
	}) {
		faults, j.resources = append(faults, f.faults...), append(j.resources, f.resources...)
	}
	for _, r := range j.resources {
		if reason := r.gap(); reason != "" {
			j.skip("probe of "+r.ref, reason)
		}
	}
	return faults
}

func (j *judge) probeTemplate(ctx context.Context, t *template) (faults []*fault, resources []*resource) {
	attempts := j.printedKeys(t)
	if len(attempts) == 0 {
		return nil, nil
	}
	only, none := []*template{t}, &variant{}
	trials := []*trial{j.try(ctx, none.settings(attempts), only)}
	if trials[0].err != nil {
		t.needsAll.Store(true) // the failure must not come from leaving out the rest
		trials = nil
		for i, a := range attempts {
			alone, broken := j.tryForms(ctx, a, t)
			if attempts[i] = alone.attempt; broken != nil {
				faults = append(faults, broken)
			}
			trials = append(trials, alone.trial)
		}
	}
	byRef := map[string]*resource{}
	for _, trial := range trials {
		objects, _, _ := manifest.Decode(trial.docs[t.Name], j.decoding) // try has decoded those with a marker
		for _, object := range objects {
			if !object.MayMakePods() {
				continue
			}
			if byRef[object.Ref()] == nil {
				byRef[object.Ref()] = &resource{ref: object.Ref(), off: len(j.variants[0].whole.docs[t.Name]) == 0}
			}
			byRef[object.Ref()].note(object, attempts)
		}
	}
	for _, ref := range slices.Sorted(maps.Keys(byRef)) {
		resources = append(resources, byRef[ref])
	}
	return faults, resources
}

// printedKeys gives an attempt for each key that the template prints, with the switches that it needs.
func (j *judge) printedKeys(t *template) []*attempt {
	var attempts []*attempt
	for _, k := range j.keys {
		if !k.strict || t.Prints[k.path] == nil {
			continue
		}
		a := &attempt{key: k, form: k.forms()[0], gate: t.part.turnedOn(j.chart.values)}
		solver := trace.Solver{
			Values: a.settings().Over(j.chart.values), Choices: j.chart.choices, Fixed: namesScheduling,
		}
		if ways := solver.Ways(t.Prints[k.path]); len(ways) > 0 && !hasPlaceholder(ways[0]) {
			a.gate = a.gate.With(ways[0])
			attempts = append(attempts, a)
		}
	}
	return attempts
}

type formTrial struct {
	*attempt
	*trial
}

// tryForms finds a form of the key with which the template renders. It gives a fault if there is none, although the
// template renders without the key.
func (j *judge) tryForms(ctx context.Context, first *attempt, t *template) (formTrial, *fault) {
	only := []*template{t}
	var failure error
	for i, f := range first.key.forms() {
		a := &attempt{key: first.key, form: f, gate: first.gate}
		tried := j.try(ctx, a.settings(), only)
		// Text in the place of a list may render where the list does not, and is then of no use to an operator.
		if tried.err == nil && (i == 0 || j.arrives(tried, t, a)) {
			return formTrial{a, tried}, nil
		}
		if i == 0 {
			failure = tried.err
		}
	}
	failed := formTrial{first, &trial{}}
	if render.Declined(failure) || !(&outcome{err: failure}).failsIn(t) ||
		j.tryDecoding(ctx, first.gate, only).err != nil {
		return failed, nil
	}
	return failed, &fault{attempts: []*attempt{first}, err: failure}
}

// arrives reports whether a marker is a structure in a custom resource, or stands anywhere in another object.
func (j *judge) arrives(tried *trial, t *template, a *attempt) bool {
	objects, _, _ := manifest.Decode(tried.docs[t.Name], j.decoding) // try has decoded those with a marker
	_, isText := a.key.current.(string)
	return isText || !slices.ContainsFunc(objects, (*manifest.Object).MayMakePods) ||
		slices.ContainsFunc(objects, func(o *manifest.Object) bool { return holdsField(o, a) })
}

func (r *resource) note(object *manifest.Object, attempts []*attempt) {
	for _, a := range attempts {
		if f := a.key.shape.field; holdsField(object, a) && !slices.Contains(r.keys[f], a) {
			r.keys[f] = append(r.keys[f], a)
		}
	}
}

// holdsField reports whether the object has the whole marker under a name that says which field it is.
func holdsField(object *manifest.Object, a *attempt) (found bool) {
	walkValues(keypath.Root, object.Object, func(path keypath.Path, value any) {
		if !schedulingWord.MatchString(path.Name()) {
			return
		}
		s, _ := shapeOf(path)
		found = found || s != nil && s.field == a.key.shape.field && s.fits(value) &&
			slices.Contains(markersIn(fmt.Sprint(value)), a.key.number)
	})
	return found
}

// gap says what is amiss with a resource that takes a pool or tolerations, but not both.
func (r *resource) gap() string {
	pins := slices.Concat(r.keys[nodeSelector], r.keys[affinity])
	has, lacks := pins, "gives it tolerations"
	if len(pins) == 0 {
		has, lacks = r.keys[tolerations], "sends it to a node pool"
	} else if len(r.keys[tolerations]) > 0 {
		return ""
	}
	if len(has) == 0 {
		return ""
	}
	return fmt.Sprintf(
		"%s reaches it, but the probe found no value that %s; its kind has no mapping, so podfit cannot "+
			"tell whether it takes one", strings.Join(keyNames(has), " and "), lacks)
}
