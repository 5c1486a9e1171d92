package fix

import (
	"cmp"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/podfit/podfit/internal/app/check"
	"github.com/podfit/podfit/internal/lint/probe"
	"github.com/podfit/podfit/internal/model/result"
	"github.com/podfit/podfit/internal/source/helm"
)

const global = "global"

// layout is how a chart or subchart arranges its scheduling keys, as seen from one pod. Keys are relative to it.
type layout struct {
	part     helm.Part
	template helm.Template
	pod      result.ProbedPod
	siblings []result.ProbedPod
}

// choice is the key for a field, and the wider one that it falls back to.
type choice struct {
	key, fallback []string
	inNewSection  bool
}

func (p *planner) layoutOf(f result.Finding) *layout {
	for _, part := range p.outline.Parts {
		find := func(file string) int {
			return slices.IndexFunc(part.Templates, func(t helm.Template) bool { return t.File == file })
		}
		at := find(f.ObjectFile())
		if at < 0 {
			continue
		}
		l := &layout{part: part, template: part.Templates[at]}
		for _, pod := range p.state.pods() {
			if pod.Workload == f.Object && pod.File == f.ObjectFile() {
				l.pod = pod
			} else if find(pod.File) >= 0 {
				l.siblings = append(l.siblings, pod)
			}
		}
		return l
	}
	return nil
}

var plainKey = regexp.MustCompile(`^[\w.-]+$`)

// keysOf lists the keys of the field's own name that steer a pod, the most specific first.
func (l *layout) keysOf(pod result.ProbedPod, field string) (keys [][]string) {
	steering := map[string]result.Steering{
		"nodeSelector": pod.NodeSelector, "tolerations": pod.Tolerations, "affinity": pod.Affinity,
		"topologySpreadConstraints": pod.Spread,
	}[field]
	for _, dotted := range steering.Keys {
		key := strings.Split(dotted, ".")
		if scope := l.part.Scope; len(key) > len(scope) && slices.Equal(key[:len(scope)], scope) {
			key = key[len(scope):]
		}
		if plainKey.MatchString(dotted) && last(key) == field {
			keys = append(keys, key)
		}
	}
	return keys
}

// reach counts the siblings that a key steers.
func (l *layout) reach(key []string) (count int) {
	for _, pod := range l.siblings {
		if slices.ContainsFunc(l.keysOf(pod, last(key)), func(own []string) bool { return slices.Equal(own, key) }) {
			count++
		}
	}
	return count
}

func (l *layout) steersSiblings(key []string) bool { return key != nil && l.reach(key) > 0 }

// isShared reports whether a key is meant for the chart's pods at large.
func (l *layout) isShared(key []string) bool {
	reach := l.reach(key)
	return len(key) == 1 || len(key) == 2 && key[0] == global || reach > 1 && 2*reach > len(l.siblings)
}

// choices lists the keys that could steer the field of a finding, the one that fits the chart best first.
func (l *layout) choices(f result.Finding) []choice {
	field := fieldOf(f)
	var shared []string
	byComponent := false
	for _, pod := range l.siblings {
		for _, other := range check.SteeredFields {
			for _, key := range l.keysOf(pod, other) {
				if !l.isShared(key) {
					byComponent = true
				} else if other == field && (shared == nil || l.reach(key) > l.reach(shared)) {
					shared = key
				}
			}
		}
	}
	var all []choice
	add := func(c choice) {
		if c.key != nil && !slices.ContainsFunc(all, func(old choice) bool {
			return slices.Equal(old.key, c.key) && slices.Equal(old.fallback, c.fallback)
		}) {
			all = append(all, c)
		}
	}
	// An agent has to run on every node, so it does not follow the others to their pool.
	isAgent := strings.HasPrefix(f.Object, "DaemonSet/") && field != "tolerations" && f.Rule == probe.PodNotSteerable
	if isAgent && len(l.siblings) > 0 {
		shared, byComponent = nil, true
	}
	own, section := l.beside(field), l.section()
	if own == nil && !byComponent {
		add(choice{key: shared})
		// With no example to follow, the key goes where the chart keeps the pod's resources.
		if shared == nil && section != nil && !l.declares([]string{field}) &&
			(l.declares(append(section, field)) || l.declares(append(section, "resources"))) {
			add(choice{key: append(section, field)})
		}
		add(choice{key: []string{field}})
	}
	if l.isTest() {
		add(choice{key: shared})
	}
	if own == nil && section != nil {
		own = slices.Concat(section, []string{field})
	}
	if own != nil && !slices.Equal(own, shared) && (!isAgent || !l.steersSiblings(own)) {
		add(choice{key: own, fallback: shared})
	}
	add(choice{key: shared})
	name := l.name()
	add(choice{key: []string{name, field}, fallback: shared, inNewSection: !l.declares([]string{name})})
	return all
}

// beside is the key for a field next to those that steer the pod's other fields.
func (l *layout) beside(field string) []string {
	for _, other := range check.SteeredFields {
		if keys := l.keysOf(l.pod, other); len(keys) > 0 && other != field && keys[0][0] != global {
			return append(slices.Clone(keys[0][:len(keys[0])-1]), field)
		}
	}
	return nil
}

var (
	dottedValues = regexp.MustCompile(`\.Values((?:\.\w+)+)`)
	notLetters   = regexp.MustCompile(`[^a-zA-Z0-9]+`)
	kindSuffix   = regexp.MustCompile(`(?i)(cronjob|job|hooks?)$`)
)

// section finds the table of values that belongs to the pod: one that is named like it or switches it on, or else
// that of the sibling whose values it reads most.
func (l *layout) section() []string {
	relative, _ := filepath.Rel(filepath.Dir(l.part.ValuesFile), l.template.File) // the one lies below the other
	_, workload, _ := strings.Cut(l.pod.Workload, "/")
	names := strings.ToLower(notLetters.ReplaceAllString(strings.TrimPrefix(relative, "templates")+workload, ""))
	head, _, _ := strings.Cut(l.template.Text, "kind:")
	scores := map[string]int{}
	for _, m := range dottedValues.FindAllStringSubmatch(l.template.Text, -1) {
		key := strings.Split(m[1], ".")[1:]
		for depth := 1; depth <= len(key); depth++ {
			if _, isTable := l.value(key[:depth]).(map[string]any); isTable && key[0] != global {
				scores[strings.Join(key[:depth], ".")]++
			}
		}
	}
	for name, value := range l.part.Defaults {
		if _, isTable := value.(map[string]any); isTable && len(name) > 2 && strings.HasSuffix(workload, name) {
			scores[name]++
		}
	}
	var best []string
	bestRank := []int{0, 0, 0}
	for _, dotted := range slices.Sorted(maps.Keys(scores)) {
		key, fit := strings.Split(dotted, "."), 0
		name := strings.ToLower(cmp.Or(kindSuffix.ReplaceAllString(last(key), ""), last(key)))
		if strings.Contains(names, name) && !strings.EqualFold(name, l.part.Name) {
			fit += 3
		}
		if strings.Contains(head, ".Values."+dotted+".enable") || strings.Contains(head, ".Values."+dotted+".create") {
			fit += 2
		}
		if l.steersSiblings(append(slices.Clone(key), "nodeSelector")) {
			fit = min(fit+1, 2)
		}
		if rank := []int{fit, len(key), scores[dotted]}; fit > 0 && slices.Compare(rank, bestRank) > 0 {
			best, bestRank = key, rank
		}
	}
	return slices.Clip(best)
}

func (l *layout) isTest() bool { return filepath.Base(filepath.Dir(l.template.File)) == "tests" }

// name makes the name of a new section from that of the pod's template.
func (l *layout) name() string {
	base := filepath.Base(l.template.File)
	if l.isTest() {
		base = "tests"
	} else if folder := filepath.Base(filepath.Dir(l.template.File)); folder != "templates" &&
		strings.EqualFold(strings.TrimSuffix(base, filepath.Ext(base))+"/",
			l.pod.Workload[:strings.Index(l.pod.Workload, "/")+1]) {
		base = folder // as in backup/cronjob.yaml
	}
	name := ""
	for _, word := range notLetters.Split(strings.TrimSuffix(base, filepath.Ext(base)), -1) {
		if name == "" {
			name = strings.TrimLeft(word, "0123456789")
		} else if word != "" {
			name += strings.ToUpper(word[:1]) + word[1:]
		}
	}
	if _, isTable := l.value([]string{name}).(map[string]any); name == "" || l.declares([]string{name}) && !isTable {
		name += "Pod"
	}
	return name
}

func (l *layout) value(key []string) any {
	var value any = l.part.Defaults
	for _, name := range key {
		table, _ := value.(map[string]any)
		value = table[name]
	}
	return value
}

func (l *layout) declares(key []string) bool {
	table, _ := l.value(key[:len(key)-1]).(map[string]any)
	_, declared := table[last(key)]
	return declared
}

// undeclared is the choice's key, unless the chart offers it already.
func (l *layout) undeclared(c choice) []newKey {
	if l.declares(c.key) || l.steersSiblings(c.key) {
		return nil
	}
	return []newKey{{valuesFile: l.part.ValuesFile, path: c.key}}
}
