package probe

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/podfit/podfit/internal/lint/probe/keypath"
	"github.com/podfit/podfit/internal/model/result"
)

// attempt is a key, given its marker in one form.
type attempt struct {
	key  *key
	form form
	// gate holds the switches that the key needs besides.
	gate keypath.Settings
	// readers are the templates that the key is known to bear on.
	readers []*template
}

func (a *attempt) settings() keypath.Settings {
	return a.gate.With(keypath.Settings{a.key.path: a.form.value(marker(a.key.number))})
}

func (v *variant) settings(attempts []*attempt) keypath.Settings {
	settings := v.switches.With(nil)
	for _, a := range attempts {
		maps.Copy(settings, a.settings())
	}
	return settings
}

// outcome is what an attempt does alone.
type outcome struct {
	*attempt
	// reached holds the pods that got the marker in the right field, each with whether it binds them to the pool.
	reached map[*pod]bool
	// partial holds those that got only a part of it.
	partial map[*pod]bool
	faults  map[*pod][]result.Finding
	// printers are the templates that gave it to some pod, of this variant or not.
	printers []*template
	// err is why the chart did not render, or why its schema refused the value.
	err error
	// mentioned says that the marker stands somewhere in the output, and commented that it stands only in comments.
	mentioned, commented bool
}

func (o *outcome) failed() bool { return o.err != nil || len(o.faults) > 0 }
func (o *outcome) works() bool  { return !o.failed() && len(o.reached) > 0 }

// passedOn reports whether a key that may be text renders without error as text, and is meant for no pod spec of the
// chart: it may be an operator's argument, for the pods that the operator makes.
func (o *outcome) passedOn() bool {
	_, isText := o.key.current.(string)
	return (isText || o.form.text && o.key.current == nil) && o.mentioned && !o.failed() && len(o.reached) == 0
}

func (o *outcome) errorText() string {
	if o.err != nil {
		return o.err.Error()
	}
	var texts []string
	for _, faults := range o.faults {
		for _, f := range faults {
			texts = append(texts, f.Path, f.Message)
		}
	}
	return strings.Join(texts, "\n")
}

// outcomeOf reads one attempt's result from a trial. A failure in it is only the attempt's if that was alone.
func (v *variant) outcomeOf(a *attempt, t *trial) *outcome {
	o := &outcome{
		attempt: a, err: t.err, mentioned: t.mentioned[a.key.number], reached: map[*pod]bool{},
		faults: map[*pod][]result.Finding{},
	}
	o.partial, o.commented = map[*pod]bool{}, t.commented[a.key.number] && !o.mentioned
	for _, s := range t.workloads {
		if slices.Contains(s.marks[a.key.shape.field], a.key.number) {
			o.printers = append(o.printers, s.template)
		}
	}
	for _, pod := range v.pods {
		s := t.find(pod.renderedWorkload)
		if s == nil {
			continue
		}
		if faults := s.newFaults(pod.renderedWorkload); len(faults) > 0 {
			o.faults[pod] = faults
		}
		switch f := a.key.shape.field; {
		case !slices.Contains(s.marks[f], a.key.number):
		case a.form.single || s.holdsWhole(f, a.key.number):
			o.reached[pod] = slices.Contains(s.pins, a.key.number)
		default:
			o.partial[pod] = true
		}
	}
	return o
}

// sweep finds what each attempt does alone. Attempts share a render when no template reads two of them, so a chart
// takes about as many renders as its busiest pod has keys.
func (p *prober) sweep(ctx context.Context, v *variant, attempts []*attempt) []*outcome {
	outcomes := slices.Concat(each(v.independent(attempts), func(group []*attempt) []*outcome {
		return p.testGroup(ctx, v, group)
	})...)
	slices.SortStableFunc(outcomes, func(a, b *outcome) int { return a.key.number - b.key.number })
	p.checkSchema(ctx, v, slices.DeleteFunc(slices.Clone(outcomes), func(o *outcome) bool {
		return len(o.reached) == 0 || o.failed()
	}))
	return outcomes
}

func (v *variant) independent(attempts []*attempt) [][]*attempt {
	var groups [][]*attempt
	widestFirst := slices.Clone(attempts)
	slices.SortStableFunc(widestFirst, func(a, b *attempt) int { return len(b.readers) - len(a.readers) })
	for _, a := range widestFirst {
		at := slices.IndexFunc(groups, func(group []*attempt) bool {
			return !slices.ContainsFunc(group, func(b *attempt) bool { return v.meet(a, b) })
		})
		if at < 0 {
			at, groups = len(groups), append(groups, nil)
		}
		groups[at] = append(groups[at], a)
	}
	return groups
}

// meet reports whether two attempts may bear on one pod.
func (v *variant) meet(a, b *attempt) bool {
	if a.key.path.Within(b.key.path) || b.key.path.Within(a.key.path) || !maps.Equal(a.gate, b.gate) {
		return true
	}
	return slices.ContainsFunc(a.readers, func(t *template) bool {
		return slices.Contains(b.readers, t) && (!a.key.path.Parallels(b.key.path) || !v.loops(t))
	})
}

// loops reports whether a template makes so many pods that it must range over the values, each entry with its own keys.
func (v *variant) loops(t *template) bool {
	const many = 4
	return v.podCount(t) >= many
}

func (v *variant) podCount(t *template) int {
	return len(slices.DeleteFunc(slices.Clone(v.pods), func(p *pod) bool { return p.template != t }))
}

func (p *prober) testGroup(ctx context.Context, v *variant, group []*attempt) []*outcome {
	var templates []*template
	for _, a := range group {
		templates = append(templates, a.readers...)
	}
	t := p.try(ctx, v.settings(group), templates)
	outcomes := make([]*outcome, len(group))
	for i, a := range group {
		outcomes[i] = v.outcomeOf(a, t)
	}
	if len(group) == 1 || !outcomes[0].failed() && !hasTwoMarkers(outcomes) {
		return outcomes
	}
	return slices.Concat(each(split(group, outcomes[0]), func(part []*attempt) []*outcome {
		return p.testGroup(ctx, v, part)
	})...)
}

// hasTwoMarkers reports whether a pod got two markers, which shows that the trace missed a reader.
func hasTwoMarkers(outcomes []*outcome) bool {
	seen := map[*pod]bool{}
	for _, o := range outcomes {
		for pod := range o.reached {
			if seen[pod] {
				return true
			}
			seen[pod] = true
		}
	}
	return false
}

// split sets apart the attempts that the failing templates read, or else halves the group.
func split(group []*attempt, failure *outcome) [][]*attempt {
	var parts [][]*attempt
	var rest []*attempt
	for _, a := range group {
		if slices.ContainsFunc(a.readers, failure.failsIn) {
			parts = append(parts, []*attempt{a})
		} else {
			rest = append(rest, a)
		}
	}
	switch {
	case len(parts) == 0:
		return halves(group)
	case len(rest) == 0:
		return parts
	}
	return append(parts, rest)
}

func (o *outcome) failsIn(t *template) bool {
	for pod := range o.faults {
		if pod.template == t {
			return true
		}
	}
	return o.err != nil && strings.Contains(o.err.Error(), t.Name)
}

// checkSchema records which of the outcomes the values schema bars.
func (p *prober) checkSchema(ctx context.Context, v *variant, outcomes []*outcome) {
	if len(outcomes) == 0 {
		return
	}
	attempts := make([]*attempt, len(outcomes))
	for i, o := range outcomes {
		attempts[i] = o.attempt
	}
	switch refused := p.refuses(ctx, v.settings(attempts)); {
	case refused == nil:
	case len(outcomes) > 1:
		for _, half := range halves(outcomes) {
			p.checkSchema(ctx, v, half)
		}
	case refused.barsKey(outcomes[0].key.path):
		outcomes[0].err = refused
	}
}

// screen sets many unlikely attempts at once, and keeps those that pass keep. It halves a group that does not render.
func (p *prober) screen(
	ctx context.Context, v *variant, attempts []*attempt, templates []*template, keep func(*outcome) bool,
) []*outcome {
	if len(attempts) == 0 {
		return nil
	}
	t := p.try(ctx, v.settings(attempts), templates)
	if t.err != nil && len(attempts) > 1 {
		return slices.Concat(each(halves(attempts), func(half []*attempt) []*outcome {
			return p.screen(ctx, v, half, templates, keep)
		})...)
	}
	var kept []*outcome
	for _, a := range attempts {
		if o := v.outcomeOf(a, t); keep(o) {
			kept = append(kept, o)
		}
	}
	return kept
}

// settle finds a form in which each attempt's key works. Where there is none, it gives the first form's outcome.
func (p *prober) settle(ctx context.Context, v *variant, attempts []*attempt) []*outcome {
	best := p.sweep(ctx, v, attempts)
	for round := 1; round < maxForms; round++ {
		var retries []*attempt
		for _, first := range best {
			forms := first.key.forms()
			if first.worthRetrying() && round < len(forms) &&
				(forms[round].excuses == nil || forms[round].excuses(first)) {
				retries = append(retries,
					&attempt{key: first.key, form: forms[round], gate: first.gate, readers: first.readers})
			}
		}
		for _, o := range p.sweep(ctx, v, retries) {
			at := slices.IndexFunc(best, func(first *outcome) bool { return first.key == o.key })
			if o.works() || best[at].failed() && o.passedOn() {
				best[at] = o
			}
		}
	}
	return best
}

// worthRetrying spares the keys that are printed as they are and only lack a switch.
func (o *outcome) worthRetrying() bool {
	if o.works() || !o.key.named && !o.failed() {
		return false
	}
	return o.failed() || o.mentioned || slices.ContainsFunc(o.readers, func(t *template) bool {
		return t.Prints[o.key.path] == nil
	})
}
