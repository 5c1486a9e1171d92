package probe

import (
	"context"
	"slices"

	"github.com/podfit/podfit/internal/source/render"
)

// What the most specific key does to a wider one when both are set.
const (
	merges     = "merges"
	replaces   = "replaces"
	overridden = "overridden"
)

// maxClashes is how many faults of several keys are looked for in one variant.
const maxClashes = 3

// setTogether sets every harmless key at once. That shows precedence, the faults that take two keys, and the pods
// that a key reaches by a way that was not traced.
func (e *exploration) setTogether(ctx context.Context) {
	var attempts []*attempt
	for _, o := range e.outcomes {
		if o.works() || o.key.strict && !o.failed() {
			attempts = append(attempts, o.attempt)
		}
	}
	var templates []*template // the whole chart, once: a key may break an object that is no pod
	if len(e.switches) > 0 {
		templates = e.templates()
	}
	for range maxClashes {
		if len(attempts) == 0 {
			return
		}
		t := e.try(ctx, e.settings(attempts), templates)
		failure := e.outcomeOf(attempts[0], t)
		if !failure.failed() {
			e.followUntraced(ctx, attempts, t)
			e.readPrecedence(t)
			e.noteDisplaced(attempts, t)
			return
		}
		causes, failure := e.minimize(ctx, attempts, failure)
		e.recordClash(causes, failure)
		attempts = slices.DeleteFunc(attempts, func(a *attempt) bool { return slices.Contains(causes, a) })
	}
}

// minimize drops attempts for as long as the failure stays.
func (e *exploration) minimize(ctx context.Context, attempts []*attempt, failure *outcome) ([]*attempt, *outcome) {
	failing := slices.DeleteFunc(slices.Clone(e.chart.templates), func(t *template) bool { return !failure.failsIn(t) })
	failing = failing[:min(1, len(failing))]
	stillTroubled := func(fewer []*attempt) bool {
		if len(fewer) == 0 {
			return false
		}
		o := e.outcomeOf(fewer[0], e.try(ctx, e.settings(fewer), failing))
		if o.failed() {
			attempts, failure = fewer, o
		}
		return o.failed()
	}
	stillTroubled(slices.DeleteFunc(slices.Clone(attempts), func(a *attempt) bool {
		return !slices.ContainsFunc(failing, func(t *template) bool { return t.reads(a.key.path) })
	}))
	for size := (len(attempts) + 1) / 2; size > 0; size /= 2 {
		for start := 0; start < len(attempts); {
			if !stillTroubled(slices.Concat(attempts[:start], attempts[min(start+size, len(attempts)):])) {
				start += size
			}
		}
	}
	return slices.Clone(attempts), failure
}

func (e *exploration) recordClash(causes []*attempt, failure *outcome) {
	if render.Declined(failure.err) || slices.ContainsFunc(causes, func(a *attempt) bool {
		return !a.key.strict
	}) || alternatives(causes) {
		return
	}
	e.recordFailure(causes, failure)
}

// recordFailure enters the harm that the attempts do together against the first pod that suffers it.
func (e *exploration) recordFailure(causes []*attempt, failure *outcome) {
	for _, pod := range e.pods {
		if pod.clash == nil && (len(failure.faults[pod]) > 0 || failure.err != nil && failure.failsIn(pod.template)) {
			pod.clash = &fault{attempts: causes, findings: failure.faults[pod], err: failure.err}
			return
		}
	}
	if failure.err != nil && len(causes) == 1 {
		e.chartFaults = append(e.chartFaults, &fault{attempts: causes, err: failure.err})
	}
}

// alternatives reports whether two of the keys are ways to say one thing, which nobody would set together:
// `affinity` beside `nodeAffinity`, or an old and a new name.
func alternatives(attempts []*attempt) bool {
	for i, a := range attempts {
		for _, b := range attempts[:i] {
			first, second := a.key.shape, b.key.shape
			if first.field == second.field && (first == affinityShape) != (second == affinityShape) ||
				first == second && a.key.path.Parent() == b.key.path.Parent() {
				return true
			}
		}
	}
	return false
}

// followUntraced tries a key alone on the pods that got its marker although they were not known to read it.
func (e *exploration) followUntraced(ctx context.Context, attempts []*attempt, together *trial) {
	var retries []*attempt
	for _, a := range attempts {
		reached := e.outcomeOf(a, together).reached
		surprised := slices.DeleteFunc(slices.Clone(e.pods), func(p *pod) bool {
			_, got := reached[p]
			return !got || slices.Contains(a.readers, p.template)
		})
		if len(surprised) > 0 {
			retries = append(retries, &attempt{key: a.key, form: a.form, gate: a.gate, readers: templatesOf(surprised)})
		}
	}
	for _, o := range e.sweep(ctx, e.variant, retries) {
		e.record(ctx, o)
	}
}

func (e *exploration) readPrecedence(t *trial) {
	for _, pod := range e.pods {
		seen := t.find(pod.renderedWorkload)
		if seen == nil {
			continue
		}
		for _, f := range fields {
			s := &pod.fields[f]
			s.jointly = len(s.routes) == 0 && len(seen.marks[f]) > 0
			s.precedence = precedence(s.routes, seen.marks[f])
		}
	}
}

// noteDisplaced finds the pods that cannot have both a pool and tolerations. A selector may yield to node affinity.
func (e *exploration) noteDisplaced(attempts []*attempt, t *trial) {
	for _, pod := range e.pods {
		seen := t.find(pod.renderedWorkload)
		if seen == nil || seen.spec == nil {
			continue
		}
		for f, lost := range map[field]bool{
			nodeSelector: len(seen.pins) == 0, tolerations: len(seen.marks[tolerations]) == 0,
		} {
			s := &pod.fields[f]
			if !lost || len(s.routes) == 0 || !slices.Contains(attempts, s.routes[0].attempt) {
				continue
			}
			s.displacedBy = []*attempt{s.routes[0].attempt}
			for _, a := range attempts {
				if a != s.routes[0].attempt && pod.template.reads(a.key.path) {
					s.displacedBy = append(s.displacedBy, a)
				}
			}
		}
	}
}

func precedence(routes []route, marks []int) string {
	if len(routes) < 2 {
		return ""
	}
	first := routes[0].key
	rivals := slices.DeleteFunc(slices.Clone(routes[1:]), func(r route) bool {
		return len(r.gate) > 0 || first.shape.field == affinity && r.pins != routes[0].pins
	})
	firstStays := slices.Contains(marks, first.number)
	rivalStays := slices.ContainsFunc(rivals, func(r route) bool { return slices.Contains(marks, r.key.number) })
	switch {
	case firstStays && rivalStays:
		return merges
	case firstStays && len(rivals) > 0:
		return replaces
	case rivalStays:
		return overridden
	}
	return ""
}
