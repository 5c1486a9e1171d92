package probe

import (
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"

	"github.com/podfit/podfit/internal/lint/probe/keypath"
)

// patchName matches the keys under which charts take a piece of a pod or of a workload.
var patchName = regexp.MustCompile(
	`(?i)^merge$|patch$|spec$|spec(Overrides?|Extras?)$|^overrides?$|pod(Template|Overrides?|Config|Options|Extras?)$`)

// patchDepths are the places in such a piece where a pod spec may be.
var patchDepths = [][]string{{}, {"spec"}, {"template", "spec"}, {"spec", "template", "spec"}}

// guess looks for keys that no name gives away, for the pods that still cannot be sent to a pool: a free-form
// patch, or a component's map that is read in a way the trace cannot follow.
func (e *exploration) guess(ctx context.Context) {
	stuck := e.stuck()
	if len(stuck) == 0 {
		return
	}
	templates := templatesOf(stuck)
	patches, others := e.guessScopes(stuck)
	var groups [][]*attempt
	for _, depth := range patchDepths {
		scopes := patches
		if len(depth) == 0 {
			scopes = slices.Concat(patches, others)
		}
		var group []*attempt
		for _, scope := range scopes {
			group = append(group, e.guessesAt(scope.Child(depth...), nodeSelector, tolerations)...)
		}
		groups = append(groups, group)
	}
	hits := slices.Concat(each(groups, func(group []*attempt) []*outcome {
		return e.screen(ctx, e.variant, group, templates, func(o *outcome) bool { return len(o.reached) > 0 })
	})...)
	e.recordWorking(ctx, e.widen(hits))
}

// stuck lists the pods that no key is known to send to a pool, or to give tolerations.
func (e *exploration) stuck() []*pod {
	return slices.DeleteFunc(slices.Clone(e.pods), func(p *pod) bool {
		return (p.pinned() || !p.fields[nodeSelector].open()) && !p.fields[tolerations].open()
	})
}

// recordWorking tries guesses alone. One that fails is no fault of the chart.
func (e *exploration) recordWorking(ctx context.Context, guesses []*attempt) {
	for _, o := range e.sweep(ctx, e.variant, guesses) {
		if o.works() {
			e.record(ctx, o)
			e.outcomes = append(e.outcomes, o)
		}
	}
}

// widen tries every field in each place where one was found.
func (e *exploration) widen(hits []*outcome) []*attempt {
	readers := map[keypath.Path][]*pod{}
	for _, hit := range hits {
		place := hit.key.path.Parent()
		readers[place] = slices.AppendSeq(readers[place], maps.Keys(hit.reached))
	}
	var attempts []*attempt
	for _, place := range slices.Sorted(maps.Keys(readers)) {
		for _, a := range e.guessesAt(place, fields...) {
			a.readers = templatesOf(readers[place])
			attempts = append(attempts, a)
		}
	}
	return attempts
}

func (e *exploration) guessesAt(place keypath.Path, wanted ...field) []*attempt {
	var attempts []*attempt
	for _, f := range wanted {
		path := place.Child(f.String())
		// Some custom resources keep their selector and tolerations inside `affinity`.
		if !slices.ContainsFunc(e.keys, func(k *key) bool {
			return path == k.path || path.Within(k.path) && k.shape != affinityShape
		}) {
			k := e.guessedKey(path, wholeShapes[f])
			attempts = append(attempts, &attempt{key: k, form: k.shape.forms[0]})
		}
	}
	return attempts
}

// guessedKey gives a path the same key in every variant.
func (p *prober) guessedKey(path keypath.Path, s *shape) *key {
	p.guessLock.Lock()
	defer p.guessLock.Unlock()
	if p.guessed[path] == nil {
		p.guessed[path] = &key{path: path, shape: s, number: len(p.keys) + len(p.guessed) + 1}
	}
	return p.guessed[path]
}

func (e *exploration) guessScopes(stuck []*pod) (patches, others []keypath.Path) {
	isPatch := map[keypath.Path]bool{}
	consider := func(path keypath.Path, value any) {
		_, isMap := value.(map[string]any)
		if (isMap || value == nil) && path.Concrete() && patchName.MatchString(path.Name()) {
			isPatch[e.chart.shared(path)] = true
		}
	}
	for _, pod := range stuck {
		t := pod.template
		e.chart.walkInputs(t, consider)
		entryPatches, entryScopes := pod.entryScopes()
		for _, path := range entryPatches {
			isPatch[path] = true
		}
		others = append(others, entryScopes...)
		for _, path := range t.ReadOrder {
			current, _ := path.Get(e.chart.values)
			if _, isText := current.(string); isText && t.Prints[path] != nil && patchName.MatchString(path.Name()) {
				pod.doubtAll(fmt.Sprintf("%s takes free text, which may set it", path))
			}
			others = append(others, e.componentScopes(t, path)...)
		}
	}
	slices.Sort(others)
	others = slices.DeleteFunc(slices.Compact(others), func(path keypath.Path) bool { return isPatch[path] })
	return slices.Sorted(maps.Keys(isPatch)), others
}

// walkInputs visits the values of a template's chart, and the paths that it reads besides.
func (c *chart) walkInputs(t *template, visit func(keypath.Path, any)) {
	own, _ := t.Scope.Get(c.values)
	walkValues(t.Scope, own, visit)
	for _, path := range t.ReadOrder {
		current, _ := path.Get(c.values)
		visit(path, current)
	}
}

// componentScopes lists the maps at or above a read path in which the template might find a field.
func (e *exploration) componentScopes(t *template, read keypath.Path) []keypath.Path {
	var scopes []keypath.Path
	for _, path := range append(read.Lineage(), t.Scope) {
		current, _ := path.Get(e.chart.values)
		if _, isMap := current.(map[string]any); isMap && (t.Partial || t.Prints[path] != nil) {
			scopes = append(scopes, path)
		}
	}
	return scopes
}

func (p *pod) doubtAll(reason string) {
	for f := range p.fields {
		p.fields[f].doubt = reason
	}
}
