package probe

import (
	"context"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/podfit/podfit/internal/lint/probe/keypath"
	"github.com/podfit/podfit/internal/model/result"
)

// keyFindings reports the faults that concern a values key and no one pod.
func (j *judge) keyFindings(ctx context.Context, explorations []*exploration) []result.Finding {
	var findings []result.Finding
	reported := map[keypath.Path]bool{}
	report := func(v *variant, faults []*fault) {
		for _, f := range faults {
			if k := f.attempts[0].key; !reported[k.path] {
				reported[k.path] = true
				finding := f.breakage(j.atKey(k))
				finding.Values = j.valuesOf(v.settings(f.attempts))
				findings = append(findings, finding)
			}
		}
	}
	for _, e := range explorations {
		report(e.variant, e.chartFaults)
	}
	report(&variant{}, j.probeResources(ctx))
	var silent []*attempt
	for _, k := range j.keys {
		isExcused := slices.ContainsFunc(explorations, func(e *exploration) bool { return e.excused[k] })
		if !isExcused && (j.shouldAct(k) || j.userExpects(k)) {
			silent = append(silent, &attempt{key: k, form: k.forms()[0]})
		}
	}
	for _, a := range slices.Concat(j.confirmSilent(ctx, explorations, silent), j.unreadOptions(ctx)) {
		switch shadowed := j.shadowed(a); {
		case len(shadowed) > 0:
			findings = append(findings, shadowed...)
		case j.userExpects(a.key):
			findings = append(findings, j.notRead(a.key))
		default:
			findings = append(findings, j.ignored(a))
		}
	}
	return findings
}

// shadowed reports the pods whose defaults keep a global key from doing anything.
func (j *judge) shadowed(a *attempt) []result.Finding {
	var findings []result.Finding
	for _, p := range j.pods {
		if a.key.path.Within(keypath.Global) && p.shadowOf(a.key) != nil {
			finding := j.missesPod(p, a.key.shape.field, a.key)
			finding.Values = j.valuesOf(a.settings().With(p.enabledBy))
			findings = append(findings, finding)
		}
	}
	return findings
}

// confirmSilent keeps the keys that leave no trace in any object, for a key may configure an operator's pods.
func (j *judge) confirmSilent(ctx context.Context, explorations []*exploration, silent []*attempt) []*attempt {
	for _, e := range explorations {
		// These keys did nothing alone, so a marker that reaches a pod here had another's help.
		acts := func(o *outcome) bool { return o.err != nil || o.mentioned && len(o.reached) == 0 }
		for _, o := range j.screen(ctx, e.variant, silent, nil, acts) {
			silent = slices.DeleteFunc(slices.Clone(silent), func(a *attempt) bool { return a == o.attempt })
		}
	}
	return silent
}

// shouldAct reports whether the chart offers the key, and every workload that it could be meant for was probed.
func (j *judge) shouldAct(k *key) bool {
	if _, parentExists := k.path.Parent().Get(j.chart.values); k.declaredIn == nil || !parentExists {
		return false
	}
	return j.mustShow(k) && (k.path.Within(keypath.Global) || j.owner(k) != nil)
}

// mustShow reports whether the renders would have shown it, if the key did anything.
func (j *judge) mustShow(k *key) bool {
	// A name such as `toleration` or `extraTolerations` is surely dead only if nothing reads it.
	if !k.strict && (!k.fits || j.readerCount(k) > 0) {
		return false
	}
	if j.readOutsideTemplates(k) {
		return false
	}
	probed := templatesOf(j.pods)
	for _, t := range j.chart.templates {
		if t.mayRead(k.path) && !slices.Contains(probed, t) {
			return false
		}
	}
	for _, other := range j.keys {
		if other != k && other.shape.field == k.shape.field && j.isGiven(other) &&
			slices.ContainsFunc(probed, func(t *template) bool {
				return t.reads(k.path) && t.reads(other.path)
			}) {
			return false
		}
	}
	return !k.path.Within(keypath.Global) ||
		!slices.ContainsFunc(j.chart.parts[1:], func(p *part) bool { return len(p.Templates) == 0 })
}

// readOutsideTemplates reports whether a value or a file that is itself a template names the key. Its output may be
// encoded, or off.
func (j *judge) readOutsideTemplates(k *key) (read bool) {
	name := "." + k.path[len(j.chart.partOf(k.path).scope):].String()
	walkValues(keypath.Root, j.chart.values, func(_ keypath.Path, value any) {
		text, _ := value.(string)
		read = read || strings.Contains(text, ".Values"+name)
	})
	return read || slices.ContainsFunc(j.chart.parts, func(p *part) bool { return p.filesMention(".Values" + name) })
}

// filesMention searches the files that the chart can load, other than its documentation.
func (p *part) filesMention(text string) bool {
	for name, content := range p.TemplatedFiles {
		if !strings.Contains(name, ".md") && strings.Contains(content, text) {
			return true
		}
	}
	return false
}

// owner finds a pod of the key's chart that reads other values beside the key, or is named after its component.
func (j *judge) owner(k *key) *pod {
	home := j.chart.partOf(k.path)
	for _, p := range j.pods {
		if p.template.part == home &&
			(k.path.Parent() == home.scope || p.template.reads(k.path.Parent()) || j.isNamesake(p, k)) {
			return p
		}
	}
	return nil
}

// isNamesake reports whether a pod bears the name of the key's component, of which no template reads anything.
func (j *judge) isNamesake(p *pod, k *key) bool {
	component := k.path.Parent()
	if slices.ContainsFunc(j.chart.templates, func(t *template) bool { return t.reads(component) }) {
		return false
	}
	words := strings.Split(p.object.GetName(), "-")
	for i := range words {
		if strings.EqualFold(strings.Join(words[i:], ""), strings.ReplaceAll(component.Name(), "-", "")) {
			return true
		}
	}
	return false
}

// atKey starts a finding at the line that declares the key.
func (j *judge) atKey(k *key) result.Finding {
	home := k.declaredIn
	if home == nil {
		home = j.chart.partOf(k.path)
	}
	steps := k.path.Steps()
	if k.path.Within(home.scope) {
		steps = steps[home.scope.Depth():]
	}
	return result.Finding{
		Object: "Chart/" + home.Name, Path: k.String(), File: home.ValuesFile, Line: lineOf(home.ValuesYAML, steps),
	}
}

// lineOf is the line of a key in a values file, or 0.
func lineOf(text []byte, steps []string) int {
	var document yaml.Node
	if yaml.Unmarshal(text, &document) != nil || len(document.Content) == 0 {
		return 0
	}
	node, line := document.Content[0], 0
	for _, step := range steps {
		entries := node.Content
		node = nil
		for i := 0; i+1 < len(entries); i += 2 {
			if entries[i].Value == step {
				node, line = entries[i+1], entries[i].Line
			}
		}
		if node == nil {
			return 0
		}
	}
	return line
}
