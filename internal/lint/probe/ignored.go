package probe

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/podfit/podfit/internal/lint/probe/keypath"
	"github.com/podfit/podfit/internal/model/result"
)

// keyFindings reports the faults that concern a values key and no one pod.
func (j *judge) keyFindings(ctx context.Context, explorations []*exploration) []result.Finding {
	var findings []result.Finding
	reported := map[*key]bool{}
	for _, e := range explorations {
		for _, f := range e.chartFaults {
			if k := f.attempts[0].key; !reported[k] {
				reported[k] = true
				finding := f.breakage(j.atKey(k))
				finding.Values = j.valuesOf(e.settings(f.attempts))
				findings = append(findings, finding)
			}
		}
	}
	var silent []*attempt
	for _, k := range j.keys {
		if !slices.ContainsFunc(explorations, func(e *exploration) bool { return e.excused[k] }) && j.shouldAct(k) {
			silent = append(silent, &attempt{key: k, form: k.forms()[0]})
		}
	}
	for _, a := range j.confirmSilent(ctx, explorations, silent) {
		if shadowed := j.shadowed(a); len(shadowed) > 0 {
			findings = append(findings, shadowed...)
		} else {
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
	// A name such as `toleration` or `extraTolerations` is surely dead only if nothing reads it.
	if !k.strict && (!k.fits || j.readerCount(k) > 0) {
		return false
	}
	if j.readOutsideTemplates(k) {
		return false
	}
	probed := templatesOf(j.pods)
	for _, t := range j.chart.templates {
		mayRead := t.reads(k.path) || t.printsAround(k.path) || t.Partial && t.reads(k.path.Parent())
		if mayRead && !slices.Contains(probed, t) {
			return false
		}
	}
	for _, other := range j.keys {
		if other != k && other.shape.field == k.shape.field && j.isGiven(other) && slices.ContainsFunc(probed, func(t *template) bool {
			return t.reads(k.path) && t.reads(other.path)
		}) {
			return false
		}
	}
	if k.path.Within(keypath.Global) {
		return !slices.ContainsFunc(j.chart.parts[1:], func(p *part) bool { return len(p.Templates) == 0 })
	}
	return j.owner(k) != nil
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
		if p.template.part == home && (k.path.Parent() == home.scope || p.template.reads(k.path.Parent()) || j.isNamesake(p, k)) {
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

func (j *judge) ignored(a *attempt) result.Finding {
	finding := j.atKey(a.key)
	finding.Rule, finding.Severity = ValueIgnored, result.Warning
	finding.Message = fmt.Sprintf("%s is declared, but setting it changes no pod", a.key)
	finding.Fix = "Print it in the pod spec that it is meant for, or remove it from the values."
	settings := a.settings()
	if at := slices.IndexFunc(j.pods, func(p *pod) bool { return p.template.reads(a.key.path) }); at >= 0 {
		finding.Message += fmt.Sprintf(", although %s reads it", j.pods[at].template.file)
		finding.Fix = "Check that the template tests and prints this same key, and that no default takes its place."
		settings = settings.With(j.pods[at].enabledBy)
	} else if owner := j.owner(a.key); owner != nil {
		settings = settings.With(owner.enabledBy)
	}
	finding.Values = j.valuesOf(settings)
	return finding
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
	return result.Finding{Object: "Chart/" + home.Name, Path: k.String(), File: home.ValuesFile, Line: lineOf(home.ValuesYAML, steps)}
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
