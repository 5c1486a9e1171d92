package probe

import (
	"context"
	"errors"
	"fmt"
	"maps"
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
	// Unmapped are the custom resources with no mapping that scheduling keys reach. Their pods cannot be checked.
	Unmapped []PinnedPod `json:"unmapped,omitempty"`
}

// PinnedPod says whether the values send one workload to the pool.
type PinnedPod struct {
	Workload string `json:"workload"`
	// Off says that the workload is off unless other values turn it on.
	Off bool `json:"off,omitempty"`
	// Missed says what does not reach it, or is empty.
	Missed string `json:"missed,omitempty"`
	// Everywhere marks a DaemonSet, which gets the tolerations and no selector.
	Everywhere bool `json:"everywhere,omitempty"`
	// Confined marks a DaemonSet that is sent to the pool all the same, as another pod has only a key that they share.
	Confined bool `json:"confined,omitempty"`
}

// pinner chooses the keys for one pool.
type pinner struct {
	*prober
	pool     Pool
	variants []*variant
	chosen   []*attempt
	unmapped []PinnedPod
	// dropped are the settings that take other pools out of the values.
	dropped keypath.Settings
}

// Pin finds few values that send every pod to the pool, and checks them by rendering. With withOff it also covers
// the workloads that are off, without turning them on.
func (r *Result) Pin(ctx context.Context, pool Pool, withOff bool) (*Pinning, error) {
	p := &pinner{prober: r.prober, pool: pool, variants: r.variants, dropped: keypath.Settings{}}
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
	p.chooseForResources(withOff)
	// A key that works alone may yield to one chosen for another pod, so each choice is rendered and added to.
	for first := true; p.choose(trials, first) || first; first = false {
		trials = p.render(ctx)
	}
	trials = p.dropOtherPools(ctx, trials)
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

func (p *pinner) render(ctx context.Context) []*trial {
	return each(p.variants, func(v *variant) *trial { return p.try(ctx, v.switches.With(p.settings()), nil) })
}

func (p *pinner) pinning(trials []*trial) *Pinning {
	pinning := &Pinning{Values: p.settings().Values(p.chart.values), Pods: []PinnedPod{}, Unmapped: p.unmapped}
	for i, v := range p.variants {
		for _, pod := range v.pods {
			seen := trials[i].find(pod.renderedWorkload)
			pinned := PinnedPod{
				Workload: pod.object.Ref(), Off: i > 0, Missed: missed(p.needs(pod, seen), p.otherLabels(seen)),
			}
			if pod.isDaemonSet() {
				pinned.Confined = len(p.pool.Labels) > 0 && !slices.Contains(p.unmet(seen), nodeSelector)
				pinned.Everywhere = !pinned.Confined
			}
			pinning.Pods = append(pinning.Pods, pinned)
		}
	}
	return pinning
}

func missed(unmet []field, otherLabels []string) string {
	var lacks []string
	for _, f := range unmet {
		lacks = append(lacks,
			map[field]string{nodeSelector: "sends it to the pool", tolerations: "gives it the tolerations"}[f])
	}
	if len(otherLabels) > 0 {
		lacks = append(lacks, "was found that drops what it asks of the node label "+strings.Join(otherLabels, ", "))
	}
	if len(lacks) == 0 {
		return ""
	}
	return "no value " + strings.Join(lacks, ", and none ")
}

// needs is what a pod still lacks. A DaemonSet is an agent that has to run everywhere, so it needs no selector.
func (p *pinner) needs(pod *pod, seen *renderedWorkload) []field {
	return slices.DeleteFunc(p.unmet(seen), func(f field) bool { return f == nodeSelector && pod.isDaemonSet() })
}

// chooseForResources adds a key for each field of the custom resources that have no mapping.
func (p *pinner) chooseForResources(withOff bool) {
	for _, r := range p.resources {
		if r.off && !withOff {
			continue
		}
		var unmet []field
		for _, f := range p.unmet(nil) {
			keys := slices.Clone(r.keys[f])
			if f == nodeSelector {
				keys = append(keys, r.keys[affinity]...)
			}
			keys = slices.DeleteFunc(keys, func(a *attempt) bool { return strings.HasPrefix(a.key.shape.name, "pod") })
			if len(keys) == 0 {
				unmet = append(unmet, f)
			}
			for _, a := range keys {
				if a.key.shape == selectorShape {
					p.dropLabels(a.key,
						slices.DeleteFunc(slices.Collect(maps.Keys(labelsIn(a.key.current))), p.pool.mayHave))
				}
				// The resource may have several kinds of pod. Its gate would turn it on, so that is left out.
				if a.key.shape.field == keys[0].key.shape.field && !isAmong(p.chosen, route{attempt: a}) {
					p.chosen = append(p.chosen, &attempt{key: a.key, form: a.form})
				}
			}
		}
		p.unmapped = append(p.unmapped, PinnedPod{Workload: r.ref, Off: r.off, Missed: missed(unmet, nil)})
	}
}

// daemonSetsSentBy counts the DaemonSets that a key would send to the pool.
func (p *pinner) daemonSetsSentBy(k *key) int {
	count := 0
	for _, v := range p.variants {
		for _, pod := range v.pods {
			if k.shape.field != tolerations && pod.isDaemonSet() && pod.fields[k.shape.field].has(k) {
				count++
			}
		}
	}
	return count
}

// choose adds a key for each pod that still lacks something, and reports whether it added any.
func (p *pinner) choose(trials []*trial, first bool) bool {
	before := len(p.chosen)
	if first {
		before = 0
	}
	for i, v := range p.variants {
		for _, pod := range v.pods {
			for _, f := range p.needs(pod, trials[i].find(pod.renderedWorkload)) {
				routes := slices.DeleteFunc(p.routesFor(pod, f), func(r route) bool { return v.inAddedEntry(r.key) })
				if slices.ContainsFunc(routes, func(r route) bool {
					return isAmong(p.chosen[before:], r)
				}) || !first && trials[i].err != nil {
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

// routesFor lists the keys that would do, the widest first, but last those that confine a DaemonSet.
// A selector comes before affinity, which may hold defaults.
func (p *pinner) routesFor(pod *pod, f field) []route {
	rank := func(r route) []int {
		return []int{p.daemonSetsSentBy(r.key), len(r.gate), -p.readerCount(r.key), r.key.path.Depth()}
	}
	widestFirst := func(routes []route) []route {
		routes = slices.Clone(routes)
		slices.SortStableFunc(routes, func(a, b route) int {
			return slices.Compare(rank(a), rank(b))
		})
		return routes
	}
	routes := widestFirst(pod.fields[f].routes)
	if f == nodeSelector {
		routes = append(routes, slices.DeleteFunc(widestFirst(pod.fields[affinity].routes), func(r route) bool {
			return !r.pins
		})...)
	}
	return routes
}

func (p *pinner) settings() keypath.Settings {
	settings := maps.Clone(p.dropped)
	for _, a := range p.chosen {
		settings = settings.With(a.gate)
		current := p.current(a.key)
		if text, isText := current.(string); isText && a.key.shape == selectorShape {
			current = withoutLabels(text, p.pool.labelNames())
		}
		settings[a.key.path] = extend(current, a.form.value(p.pool), a.key.shape)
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
		if existing != "" && !strings.Contains(existing, "nodeAffinity") &&
			!strings.ContainsAny(existing[:1]+added[:1], "[{") {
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
	if slices.ContainsFunc(p.pool.labelNames(), func(name string) bool {
		return !demands(spec, name, p.pool.Labels[name])
	}) {
		unmet = append(unmet, nodeSelector)
	}
	if slices.ContainsFunc(p.pool.Tolerations, func(wanted corev1.Toleration) bool {
		return !slices.ContainsFunc(spec.Tolerations, func(t corev1.Toleration) bool {
			return t.MatchToleration(&wanted)
		})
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
	return nodes != nil && len(nodes.NodeSelectorTerms) > 0 &&
		!slices.ContainsFunc(nodes.NodeSelectorTerms, func(term corev1.NodeSelectorTerm) bool {
			return !slices.ContainsFunc(term.MatchExpressions, func(e corev1.NodeSelectorRequirement) bool {
				return e.Key == name && e.Operator == corev1.NodeSelectorOpIn && slices.Equal(e.Values, []string{value})
			})
		})
}

// Tolerate gives the toleration of exactly this taint.
func Tolerate(taint corev1.Taint) corev1.Toleration {
	toleration := corev1.Toleration{
		Key: taint.Key, Operator: corev1.TolerationOpEqual, Value: taint.Value, Effect: taint.Effect,
	}
	if taint.Value == "" {
		toleration.Operator = corev1.TolerationOpExists
	}
	return toleration
}
