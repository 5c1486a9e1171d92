package probe

import (
	"context"
	"fmt"
	"slices"

	"github.com/podfit/podfit/internal/lint/probe/keypath"
	"github.com/podfit/podfit/internal/lint/probe/trace"
)

// maxGates is how many sets of switches are tried for one key and template.
const maxGates = 4

// unreachedPod is a pod whose template prints a key that did not reach it.
type unreachedPod struct {
	pod   *pod
	first *outcome
	// retries set the key with each set of switches that may let it through.
	retries []*attempt
	// untried says that there are more such sets.
	untried bool
}

// openGates retries the keys that a template prints only behind a switch.
func (e *exploration) openGates(ctx context.Context) {
	var unreached []unreachedPod
	var gated []*attempt
	for _, o := range e.outcomes {
		if o.failed() || !o.key.named {
			continue
		}
		found, retries := e.leadsOf(o)
		unreached, gated = append(unreached, found...), append(gated, retries...)
	}
	retried := map[*attempt]*outcome{}
	for _, o := range e.sweep(ctx, e.variant, gated) {
		retried[o.attempt] = o
		if o.works() {
			e.record(ctx, o)
		}
	}
	for _, l := range unreached {
		if k := l.first.key; !l.refuted(retried) {
			l.pod.fields[k.shape.field].doubt = fmt.Sprintf(
				"%s is printed under a condition that the probe could not meet", k)
		}
	}
}

func (e *exploration) leadsOf(o *outcome) (unreached []unreachedPod, retries []*attempt) {
	byGate := map[string]*attempt{}
	for _, pod := range e.pods {
		s := &pod.fields[o.key.shape.field]
		if pod.template.Prints[o.key.path] == nil || s.has(o.key) || o.partial[pod] {
			continue
		}
		gates, possible := e.gatesOf(o, pod.template)
		if !possible {
			continue
		}
		e.excused[o.key] = e.excused[o.key] || !o.commented || len(gates) > 0
		l := unreachedPod{pod: pod, first: o, untried: len(gates) > maxGates}
		if len(s.routes) > 0 {
			gates = nil
		}
		for _, gate := range gates[:min(len(gates), maxGates)] {
			name := describe(gate)
			if byGate[name] == nil {
				byGate[name] = &attempt{key: o.key, form: o.form, gate: gate, readers: o.readers}
				retries = append(retries, byGate[name])
			}
			l.retries = append(l.retries, byGate[name])
		}
		unreached = append(unreached, l)
	}
	return unreached, retries
}

// refuted reports whether the template was seen to print the key, but for another of its pods, in an argument or
// in a comment.
func (l unreachedPod) refuted(retried map[*attempt]*outcome) bool {
	printed := l.first.printedBy(l.pod.template)
	for _, a := range l.retries {
		if retried[a].failed() {
			return false
		}
		printed = printed || retried[a].printedBy(l.pod.template)
	}
	return printed && !l.untried
}

func (o *outcome) printedBy(t *template) bool {
	return o.commented || slices.Contains(o.printers, t) || o.mentioned && t.printsOutsideFields(o.key.path)
}

// gatesOf finds the switches under which a template prints a key. Another scheduling key is no switch, and nor is a
// name that the chart never declares: a guard on either is the mistake that the probe looks for.
func (e *exploration) gatesOf(o *outcome, t *template) (gates []keypath.Settings, possible bool) {
	values := e.settings([]*attempt{o.attempt}).Over(e.chart.values)
	solver := trace.Solver{Values: values, Fixed: func(path keypath.Path) bool {
		_, declared := path.Get(values)
		isKey := slices.ContainsFunc(e.keys, func(k *key) bool { return k.path == path })
		return isKey || !declared && !trace.IsSwitchName(path)
	}}
	ways := solver.Ways(t.Prints[o.key.path])
	if len(ways) == 0 {
		return nil, false
	}
	ways = ways[:1]
	// Each pod of a file may have a switch of its own.
	if o.printedBy(t) || e.podCount(t) > 1 {
		for _, when := range t.Printings[o.key.path] {
			ways = append(ways, solver.Ways(when)...)
		}
	}
	seen := map[string]bool{"": true}
	for _, way := range ways {
		if name := describe(way); !seen[name] {
			gates, seen[name] = append(gates, way), true
		}
	}
	return gates, true
}
