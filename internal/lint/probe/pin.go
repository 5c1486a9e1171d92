package probe

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/podfit/podfit/internal/lint/probe/keypath"
	"github.com/podfit/podfit/internal/source/render"
)

// Pinning is a set of values that sends a chart to a pool, with what rendering them showed.
type Pinning struct {
	// Values go on top of those that the chart was probed with.
	Values map[string]any `json:"values"`
	Pods   []PinnedPod    `json:"pods"`
}

// PinnedPod says whether the values send one workload to the pool.
type PinnedPod struct {
	Workload string `json:"workload"`
	// Off says that the workload is off unless other values turn it on.
	Off bool `json:"off,omitempty"`
	// Missed says what does not reach it, or is empty.
	Missed string `json:"missed,omitempty"`
}

// pinner chooses the keys for one pool.
type pinner struct {
	*prober
	pool     Pool
	variants []*variant
	chosen   []*attempt
}

// Pin finds few values that send every pod to the pool, and checks them by rendering. With withOff it also covers
// the workloads that are off, without turning them on.
func (r *Result) Pin(ctx context.Context, pool Pool, withOff bool) (*Pinning, error) {
	p := &pinner{prober: r.prober, pool: pool, variants: r.variants}
	if len(p.variants) == 0 {
		return nil, fmt.Errorf("the probe of %s is incomplete, so there are no keys to pin it with", p.source.Path)
	}
	if !withOff {
		p.variants = p.variants[:1]
	}
	trials := make([]*trial, len(p.variants))
	for i := range trials {
		trials[i] = &trial{}
	}
	// A key that works alone may yield to one chosen for another pod, so each choice is rendered and added to.
	for first := true; p.choose(trials, first) || first; first = false {
		trials = each(p.variants, func(v *variant) *trial { return p.try(ctx, v.switches.With(p.settings()), nil) })
	}
	for _, t := range trials {
		if errors.Is(t.err, render.ErrChild) {
			return nil, t.err
		}
	}
	if err := trials[0].err; err != nil {
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		return nil, asBadInput(p.source.Path, err)
	}
	if refused := p.refuses(ctx, p.settings()); refused != nil {
		return nil, asBadInput(p.source.Path, refused)
	}
	return p.pinning(trials), nil
}

func (p *pinner) pinning(trials []*trial) *Pinning {
	pinning := &Pinning{Values: p.settings().Values(p.chart.values), Pods: []PinnedPod{}}
	for i, v := range p.variants {
		for _, pod := range v.pods {
			var lacks []string
			for _, f := range p.unmet(trials[i].find(pod.renderedWorkload)) {
				lacks = append(lacks, map[field]string{nodeSelector: "sends it to the pool", tolerations: "gives it the tolerations"}[f])
			}
			pinned := PinnedPod{Workload: pod.object.Ref(), Off: i > 0}
			if len(lacks) > 0 {
				pinned.Missed = "no value " + strings.Join(lacks, ", and none ")
			}
			pinning.Pods = append(pinning.Pods, pinned)
		}
	}
	return pinning
}

// choose adds a key for each pod that still lacks something, and reports whether it added any.
func (p *pinner) choose(trials []*trial, first bool) bool {
	before := len(p.chosen)
	for i, v := range p.variants {
		for _, pod := range v.pods {
			for _, f := range p.unmet(trials[i].find(pod.renderedWorkload)) {
				routes := p.routesFor(pod, f)
				if slices.ContainsFunc(routes, func(r route) bool { return isAmong(p.chosen[before:], r) }) || !first && trials[i].err != nil {
					continue
				}
				if at := slices.IndexFunc(routes, func(r route) bool { return !isAmong(p.chosen, r) }); at >= 0 {
					p.chosen = append(p.chosen, routes[at].attempt)
				}
			}
		}
	}
	return len(p.chosen) > before
}

func isAmong(attempts []*attempt, r route) bool {
	return slices.ContainsFunc(attempts, func(a *attempt) bool { return a.key == r.key })
}

// routesFor lists the keys that would do, the widest first. A selector comes before affinity, which may hold defaults.
func (p *pinner) routesFor(pod *pod, f field) []route {
	widestFirst := func(routes []route) []route {
		routes = slices.Clone(routes)
		slices.SortStableFunc(routes, func(a, b route) int {
			return slices.Compare([]int{len(a.gate), -p.readerCount(a.key), a.key.path.Depth()}, []int{len(b.gate), -p.readerCount(b.key), b.key.path.Depth()})
		})
		return routes
	}
	routes := widestFirst(pod.fields[f].routes)
	if f == nodeSelector {
		routes = append(routes, slices.DeleteFunc(widestFirst(pod.fields[affinity].routes), func(r route) bool { return !r.pins })...)
	}
	return routes
}

func (p *pinner) settings() keypath.Settings {
	settings := keypath.Settings{}
	for _, a := range p.chosen {
		settings = settings.With(a.gate)
		settings[a.key.path] = extend(a.key.current, a.form.value(p.pool), a.key.shape)
	}
	return settings
}

// extend keeps what a key holds already. Helm merges maps, but replaces lists and text.
func extend(current, added any, s *shape) any {
	switch added := added.(type) {
	case []any:
		if existing, isList := current.([]any); isList && s != termsShape { // terms are alternatives
			isAdded := func(entry any) bool {
				return slices.ContainsFunc(added, func(other any) bool { return reflect.DeepEqual(entry, other) })
			}
			return append(slices.DeleteFunc(slices.Clone(existing), isAdded), added...)
		}
	case string:
		existing, _ := current.(string)
		existing = strings.TrimSpace(existing)
		if existing != "" && !strings.Contains(existing, "nodeAffinity") && !strings.ContainsAny(existing[:1]+added[:1], "[{") {
			return existing + "\n" + added
		}
	}
	return added
}

// unmet lists what a rendered pod lacks: nodeSelector if it may land outside the pool, and tolerations.
func (p *pinner) unmet(s *renderedWorkload) []field {
	spec := &corev1.PodSpec{}
	if s != nil && s.spec != nil {
		spec = s.spec
	}
	var unmet []field
	if slices.ContainsFunc(p.pool.labelNames(), func(name string) bool { return !demands(spec, name, p.pool.Labels[name]) }) {
		unmet = append(unmet, nodeSelector)
	}
	if slices.ContainsFunc(p.pool.Tolerations, func(wanted corev1.Toleration) bool {
		return !slices.ContainsFunc(spec.Tolerations, func(t corev1.Toleration) bool { return t.MatchToleration(&wanted) })
	}) {
		unmet = append(unmet, tolerations)
	}
	return unmet
}

// demands reports whether the pod fits only on nodes with the label.
func demands(spec *corev1.PodSpec, name, value string) bool {
	if selected, has := spec.NodeSelector[name]; has {
		return selected == value
	}
	nodes := requiredNodes(spec)
	return nodes != nil && len(nodes.NodeSelectorTerms) > 0 && !slices.ContainsFunc(nodes.NodeSelectorTerms, func(term corev1.NodeSelectorTerm) bool {
		return !slices.ContainsFunc(term.MatchExpressions, func(e corev1.NodeSelectorRequirement) bool {
			return e.Key == name && e.Operator == corev1.NodeSelectorOpIn && slices.Equal(e.Values, []string{value})
		})
	})
}

// Tolerate gives the toleration of exactly this taint.
func Tolerate(taint corev1.Taint) corev1.Toleration {
	toleration := corev1.Toleration{Key: taint.Key, Operator: corev1.TolerationOpEqual, Value: taint.Value, Effect: taint.Effect}
	if taint.Value == "" {
		toleration.Operator = corev1.TolerationOpExists
	}
	return toleration
}
