package probe

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/podfit/podfit/internal/lint/probe/keypath"
	"github.com/podfit/podfit/internal/source/render"
)

// exploration is the search for what steers the pods of one variant.
type exploration struct {
	*prober
	*variant
	// outcomes holds the last word on each key that bears on these pods.
	outcomes []*outcome
	// excused keys are not to be called ignored: they were seen to do something, or may yet.
	excused map[*key]bool
	// chartFaults belong to no pod.
	chartFaults []*fault
}

func (p *prober) explore(ctx context.Context, v *variant) *exploration {
	e := &exploration{prober: p, variant: v, excused: map[*key]bool{}}
	if len(v.pods) == 0 {
		return e
	}
	p.checkFocus(ctx, v, v.templates())
	e.outcomes = p.settle(ctx, v, e.candidates(ctx))
	for _, o := range e.outcomes {
		e.record(ctx, o)
	}
	e.openGates(ctx)
	e.guess(ctx)
	e.guessOperations(ctx)
	e.noteDoubts()
	e.setTogether(ctx)
	e.tryOptions(ctx)
	return e
}

// candidates takes the keys that these templates read, and those of the others that turn out to matter.
func (e *exploration) candidates(ctx context.Context) []*attempt {
	var read, unread []*attempt
	templates := e.templates()
	for _, k := range e.keys {
		a := &attempt{key: k, form: k.forms()[0]}
		a.readers = slices.DeleteFunc(slices.Clone(templates), func(t *template) bool { return !t.reads(k.path) })
		if len(a.readers) > 0 {
			// A global key is held to reach every pod, so none is left to the trace's word.
			if k.path.Within(keypath.Global) && k.named {
				a.readers = templates
			}
			read = append(read, a)
		} else if k.named {
			unread = append(unread, a)
		}
	}
	for _, o := range e.screen(ctx, e.variant, unread, templates, func(o *outcome) bool {
		return o.mentioned || o.err != nil
	}) {
		o.readers = templates
		read = append(read, o.attempt)
	}
	return read
}

// record enters an outcome against the pods that it concerns.
func (e *exploration) record(ctx context.Context, o *outcome) {
	if o.mentioned || o.failed() {
		e.excused[o.key] = true
	}
	if refused, bySchema := errors.AsType[*refusal](o.err); bySchema {
		e.recordRefusal(o, refused)
		return
	}
	if o.err != nil {
		e.recordBreak(ctx, o)
		return
	}
	for _, pod := range e.pods {
		s := &pod.fields[o.key.shape.field]
		pins, reached := o.reached[pod]
		switch faults := o.faults[pod]; {
		case len(faults) > 0 && o.key.strict:
			s.faults = append(s.faults, &fault{attempts: []*attempt{o.attempt}, findings: faults})
		case len(faults) == 0 && reached && !s.has(o.key):
			s.routes = append(s.routes, route{o.attempt, pins})
			slices.SortStableFunc(s.routes, e.bySpecificity)
		case len(faults) == 0 && o.partial[pod] && s.partial == nil:
			s.partial = o.attempt
		}
	}
}

func (e *exploration) recordRefusal(o *outcome, refused *refusal) {
	takesOthers := refused.takesOtherEntries(o.key.path)
	if o.key.strict && o.key.declaredIn != nil && !takesOthers {
		e.chartFaults = append(e.chartFaults, &fault{attempts: []*attempt{o.attempt}, err: o.err})
	}
	for pod := range o.reached {
		if s := &pod.fields[o.key.shape.field]; o.key.declaredIn != nil || takesOthers {
			s.doubt = fmt.Sprintf("the values schema refuses what the probe gave to %s", o.key)
		}
	}
}

// recordBreak renders the templates one by one, to tell the pods that a key breaks from those that it steers.
func (e *exploration) recordBreak(ctx context.Context, o *outcome) {
	settings := e.settings([]*attempt{o.attempt})
	trials := each(o.readers, func(t *template) *trial {
		if len(o.readers) == 1 {
			return &trial{err: o.err}
		}
		return e.try(ctx, settings, []*template{t})
	})
	for i, t := range trials {
		if t.err == nil {
			e.record(ctx, e.outcomeOf(o.attempt, t))
			continue
		}
		// The failure may come from another template that this render needed.
		reader := o.readers[i]
		isInError := strings.Contains(t.err.Error(), reader.Name)
		for _, pod := range e.pods {
			s := &pod.fields[o.key.shape.field]
			switch {
			case pod.template != reader:
			case isInError && o.key.strict && !render.Declined(t.err):
				s.faults = append(s.faults, &fault{attempts: []*attempt{o.attempt}, err: t.err})
			case o.key.named:
				_, _, text := cause(t.err)
				s.doubt = fmt.Sprintf("the chart refuses what the probe gave to %s: %s", o.key, text)
			}
		}
	}
}

// noteDoubts keeps a pod from being called unsteerable while it reads a key that the probe could not drive.
func (e *exploration) noteDoubts() {
	for _, pod := range e.pods {
		for _, o := range e.outcomes {
			s := &pod.fields[o.key.shape.field]
			isPreset := o.key.shape.field == affinity && !pod.template.printsWithin(o.key.path)
			goesElsewhere := o.mentioned && !o.failed() && len(o.printers) == 0 &&
				pod.template.printsOutsideFields(o.key.path)
			if o.key.named && !o.key.strict && !isPreset && !goesElsewhere && s.doubt == "" &&
				pod.template.reads(o.key.path) {
				s.doubt = fmt.Sprintf("the probe does not know what form %s takes", o.key)
			}
		}
		e.doubtFragments(pod)
		pod.doubtEntries()
		if pod.spec == nil {
			pod.doubtAll("the workload does not decode")
		}
	}
}

// doubtFragments covers a template that writes a field itself and takes only a word from the values, such as the pool's
// name.
func (e *exploration) doubtFragments(p *pod) {
	for _, path := range slices.Sorted(maps.Keys(p.template.Blocks)) {
		current, _ := path.Get(e.chart.values)
		_, isText := current.(string)
		inKey := slices.ContainsFunc(e.keys, func(k *key) bool { return k.strict && path.Within(k.path) })
		if inKey || !isText && current != nil {
			continue
		}
		for _, block := range p.template.Blocks[path] {
			f := nodeSelector
			if block == tolerations.String() {
				f = tolerations
			}
			p.fields[f].doubt = fmt.Sprintf("%s fills in a part of its %s, and the probe sets only whole fields",
				path, block)
		}
	}
}

// bySpecificity puts first the key that needs no switch, then the one that is not global, then the one with fewer
// readers.
func (e *exploration) bySpecificity(a, b route) int {
	rank := func(r route) []int {
		global, partial := 0, 0
		if r.key.path.Within(keypath.Global) {
			global = 1
		}
		if !r.key.strict || r.key.shape != wholeShapes[r.key.shape.field] {
			partial = 1
		}
		return []int{len(r.gate), global, partial, e.readerCount(r.key), -r.key.path.Depth(), r.key.number}
	}
	return slices.Compare(rank(a), rank(b))
}

func (p *prober) readerCount(k *key) int {
	count := 0
	for _, t := range p.chart.templates {
		if t.reads(k.path) {
			count++
		}
	}
	return count
}

func (t *template) printsWithin(path keypath.Path) bool {
	return slices.ContainsFunc(slices.Collect(maps.Keys(t.Prints)), func(printed keypath.Path) bool {
		return printed.Within(path)
	})
}

// printsOutsideFields reports whether the template prints the path, and not in or as a scheduling field.
func (t *template) printsOutsideFields(path keypath.Path) bool {
	return t.Prints[path] != nil && len(t.Blocks[path]) == 0 && !schedulingWord.MatchString(t.Labels[path])
}
