package probe

import (
	"context"
	"maps"
	"reflect"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1helpers "k8s.io/component-helpers/scheduling/corev1"
	"sigs.k8s.io/yaml"

	"github.com/podfit/podfit/internal/lint/probe/keypath"
)

// dropOtherPools takes out of the values what ties a pinned pod to another pool, unless the chart then fails.
func (p *pinner) dropOtherPools(ctx context.Context, trials []*trial) []*trial {
	before := maps.Clone(p.dropped)
	for i, v := range p.variants {
		for _, pod := range v.pods {
			names := p.otherLabels(trials[i].find(pod.renderedWorkload))
			if len(names) == 0 {
				continue
			}
			for _, r := range pod.fields[nodeSelector].routes {
				p.dropLabels(r.key, names)
			}
			for _, r := range pod.fields[affinity].routes {
				if !isAmong(p.chosen, r) { // or else its terms are replaced already
					p.dropExpressions(r.key.path, r.key.current, names)
				}
			}
		}
	}
	if reflect.DeepEqual(p.dropped, before) {
		return trials
	}
	freed := p.render(ctx)
	for i, t := range freed {
		if t.err != nil && trials[i].err == nil || i == 0 && p.refuses(ctx, p.settings()) != nil {
			p.dropped = before
			return trials
		}
	}
	return freed
}

// otherLabels names the labels by which a pod that is sent to the pool may still be kept off it.
func (p *pinner) otherLabels(s *renderedWorkload) []string {
	if s == nil || s.spec == nil || slices.Contains(p.unmet(s), nodeSelector) {
		return nil
	}
	names := slices.DeleteFunc(slices.Collect(maps.Keys(s.spec.NodeSelector)), p.pool.mayHave)
	if nodes := requiredNodes(s.spec); nodes != nil && !slices.ContainsFunc(nodes.NodeSelectorTerms, p.pool.mayMatch) {
		for _, term := range nodes.NodeSelectorTerms {
			for _, e := range slices.DeleteFunc(slices.Clone(term.MatchExpressions), p.pool.mayMeet) {
				names = append(names, e.Key)
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// mayHave reports whether the pool's nodes can be taken to have a label. A pool that is only an architecture or a zone
// narrows the chart's own choice, and does not replace it.
func (p Pool) mayHave(name string) bool {
	_, has := p.Labels[name]
	return has || anyPool.MatchString(name) ||
		!slices.ContainsFunc(p.labelNames(), func(own string) bool { return !anyPool.MatchString(own) })
}

func (p Pool) mayMatch(term corev1.NodeSelectorTerm) bool {
	unmet := slices.DeleteFunc(slices.Clone(term.MatchExpressions), p.mayMeet)
	return len(unmet) == 0 && len(term.MatchExpressions)+len(term.MatchFields) > 0
}

func (p Pool) mayMeet(e corev1.NodeSelectorRequirement) bool {
	if _, known := p.Labels[e.Key]; !known && p.mayHave(e.Key) {
		return true
	}
	term := corev1.NodeSelectorTerm{MatchExpressions: []corev1.NodeSelectorRequirement{e}}
	matches, err := corev1helpers.MatchNodeSelectorTerms(&corev1.Node{ObjectMeta: metav1.ObjectMeta{Labels: p.Labels}},
		&corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{term}})
	return err == nil && matches
}

// labelsIn reads a selector that is a map or text.
func labelsIn(value any) map[string]any {
	labels, _ := value.(map[string]any)
	if text, isText := value.(string); isText && yaml.Unmarshal([]byte(text), &labels) != nil {
		return nil
	}
	return labels
}

// withoutLabels takes labels out of a selector that is text. Text that has none of them stays as it is written.
func withoutLabels(text string, names []string) string {
	labels := labelsIn(text)
	count := len(labels)
	maps.DeleteFunc(labels, func(name string, _ any) bool { return slices.Contains(names, name) })
	switch len(labels) {
	case count:
		return text
	case 0:
		return ""
	}
	return yamlText(labels)
}

// dropLabels takes labels out of a selector. Helm removes an entry that is set to null, except within a list.
func (p *pinner) dropLabels(k *key, names []string) {
	for _, name := range names {
		if labelsIn(k.current)[name] == nil {
			continue
		}
		if text, isText := p.current(k).(string); isText {
			p.dropped[k.path] = withoutLabels(text, names)
		} else if slices.ContainsFunc(k.path.Steps(), keypath.IsPosition) {
			labels := maps.Clone(labelsIn(p.current(k)))
			delete(labels, name)
			p.dropped[k.path] = labels
		} else if path := k.path.Child(name); p.chart.hasOwnDefault(path) {
			p.dropped[path] = nil
		}
	}
}

// hasOwnDefault reports whether the innermost chart that holds a path has a default for it. Helm renders a null that is
// set anywhere else, as over a value of the user or of a parent chart. Every chart holds a global.
func (c *chart) hasOwnDefault(path keypath.Path) bool {
	if path.Within(keypath.Global) {
		return slices.ContainsFunc(c.parts, func(p *part) bool {
			_, found := path.Get(p.Defaults)
			return found
		})
	}
	holders := slices.DeleteFunc(slices.Clone(c.parts), func(p *part) bool { return !path.Within(p.scope) })
	inner := slices.MaxFunc(holders, func(a, b *part) int { return len(a.scope) - len(b.scope) })
	_, found := path[len(inner.scope):].Get(inner.Defaults)
	return found
}

// dropExpressions takes the expressions on these labels out of the required node affinity at or below a path.
func (p *pinner) dropExpressions(path keypath.Path, value any, names []string) {
	members, _ := value.(map[string]any)
	for name, member := range members {
		p.dropExpressions(path.Child(name), member, names)
	}
	if _, isDone := p.dropped[path]; isDone || path.Name() != termsShape.name {
		return
	}
	terms, _ := value.([]any)
	terms = slices.Clone(terms)
	for i := range terms {
		term, _ := terms[i].(map[string]any)
		all, _ := term[expressionsShape.name].([]any)
		kept := slices.DeleteFunc(slices.Clone(all), func(entry any) bool {
			expression, _ := entry.(map[string]any)
			name, _ := expression["key"].(string)
			return slices.Contains(names, name)
		})
		if len(kept) == len(all) {
			continue
		}
		term = maps.Clone(term)
		if term[expressionsShape.name] = kept; len(kept) == 0 { // an empty term matches no node
			term[expressionsShape.name] = expressionsValue(p.pool)
		}
		terms[i], p.dropped[path] = term, terms
	}
}

// current is what a key holds once other pools are dropped from it.
func (p *pinner) current(k *key) any {
	if value, isDropped := p.dropped[k.path]; isDropped {
		return value
	}
	return k.current
}
