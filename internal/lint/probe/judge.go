package probe

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/podfit/podfit/internal/lint/probe/keypath"
	"github.com/podfit/podfit/internal/lint/probe/trace"
	"github.com/podfit/podfit/internal/model/result"
)

// judge turns what the explorations learnt into findings.
type judge struct {
	*prober
	variants []*variant
	pods     []*pod
	// reach counts the pods that each key steers with no switch besides, and reachOn those of them that are on.
	reach, reachOn map[*key]int
	// working holds an attempt with which the key does.
	working map[*key]*attempt
}

func newJudge(p *prober, explorations []*exploration) *judge {
	j := &judge{prober: p, reach: map[*key]int{}, reachOn: map[*key]int{}, working: map[*key]*attempt{}}
	for _, e := range explorations {
		j.variants, j.pods = append(j.variants, e.variant), append(j.pods, e.pods...)
	}
	for _, pod := range j.pods {
		for _, s := range pod.fields {
			for _, r := range s.routes {
				j.count(pod, r)
			}
		}
	}
	return j
}

func (j *judge) count(p *pod, r route) {
	if len(r.gate) > 0 {
		return
	}
	j.reach[r.key]++
	j.working[r.key] = r.attempt
	if len(p.enabledBy) == 0 {
		j.reachOn[r.key]++
	}
}

// podFindings gives at most one finding for each field of the pod: the gravest.
func (j *judge) podFindings(ctx context.Context, v *variant, p *pod) []result.Finding {
	var findings []result.Finding
	var shown [][]*attempt
	add := func(finding result.Finding, attempts ...*attempt) {
		findings, shown = append(findings, finding), append(shown, attempts)
	}
	if len(p.enabledBy) > 0 { // the plain check has not seen this pod
		// A placeholder, this pod's or another's, may have landed where the workload needs a structure or a number.
		for _, finding := range p.faults {
			if !hasPlaceholder(v.switches) || finding.Path == "apiVersion" || schedulingWord.MatchString(finding.Path) {
				add(finding)
			}
		}
	}
	for _, f := range fields {
		if faults := p.fields[f].faults; len(faults) > 0 {
			add(faults[0].finding(p, p.fieldPath(f)), faults[0].attempts...)
		} else if finding, attempts, found := j.gap(p, f); found {
			add(finding, attempts...)
		}
	}
	if p.clash != nil {
		add(j.besidePreset(p, p.clash.finding(p, p.specPath())), p.clash.attempts...)
	}
	on := &variant{switches: p.enabledBy}
	grave := slices.ContainsFunc(findings, func(f result.Finding) bool { return f.Severity != result.Info })
	// The pod's own switches were only tried on its own template.
	if grave && len(p.enabledBy) > 0 && len(p.enabledBy) < len(v.switches) && j.try(ctx, p.enabledBy, nil).err != nil {
		on = v
	}
	for i := range findings {
		findings[i].Values = j.valuesOf(on.settings(shown[i]))
		if isUpgrade(on.switches) {
			findings[i].OnUpgrade = true
			findings[i].Message += " (on an upgrade: render with --is-upgrade)"
		}
	}
	return findings
}

func (p *prober) valuesOf(settings keypath.Settings) map[string]any {
	if values := settings.Values(p.chart.values); len(values) > 0 {
		return values
	}
	return nil
}

// at starts a finding on the pod. It has no excerpt, as what is wrong is what the pod lacks.
func (p *pod) at(path string) result.Finding {
	return result.Finding{Object: p.object.Ref(), Namespace: p.object.GetNamespace(), Path: path, File: p.template.file}
}

func (p *pod) finding(ruleID string, level result.Severity, f field, message, fix string) result.Finding {
	finding := p.at(p.fieldPath(f))
	finding.Rule, finding.Severity, finding.Message, finding.Fix = ruleID, level, message, fix
	return finding
}

func (f *fault) keyNames() string { return strings.Join(keyNames(f.attempts), " and ") }

func keyNames(attempts []*attempt) []string {
	names := make([]string, len(attempts))
	for i, a := range attempts {
		names[i] = a.key.String()
	}
	return names
}

func (f *fault) finding(p *pod, path string) result.Finding {
	if f.err == nil {
		finding := f.findings[0]
		finding.Message = fmt.Sprintf("with %s set: %s", f.keyNames(), finding.Message)
		// A marker's number changes with the chart's keys, and a baseline needs a path that stays.
		if markerPattern.MatchString(finding.Path) {
			finding.Path = path
		}
		return finding
	}
	return f.breakage(p.at(path))
}

func (f *fault) breakage(finding result.Finding) result.Finding {
	file, line, text := cause(f.err)
	if line > 0 {
		finding.File, finding.Line = file, line
	}
	finding.Rule, finding.Severity = ValueBreaksChart, result.Error
	finding.Message = fmt.Sprintf("the chart does not render with %s set: %s", f.keyNames(), text)
	finding.Fix = "Render the chart with these values, and fix the block that prints them."
	if f.templated {
		finding.Message = fmt.Sprintf("the chart does not render if %s names the release in a template: %s",
			f.keyNames(), text)
		finding.Fix = "Give `tpl` the top context, `$`."
	}
	if _, bySchema := errors.AsType[*refusal](f.err); bySchema {
		finding.Fix = "Give the key its Kubernetes type in values.schema.json."
	}
	return finding
}

// gap reports a field that no key reaches, or that a key for all pods passes by.
func (j *judge) gap(p *pod, f field) (finding result.Finding, shown []*attempt, found bool) {
	if p.fieldPath(f) == "" && p.spec != nil {
		return finding, nil, false
	}
	if displaced := p.fields[f].displacedBy; len(displaced) > 1 {
		message := fmt.Sprintf("%s reaches this pod alone, but not while its other scheduling keys are set",
			displaced[0].key)
		return p.finding(PodNotSteerable, result.Warning, f, message,
			"Give each field an `if` of its own, with no `else` between them."), displaced, true
	}
	level, lacking := j.lack(p, f)
	missed := j.missedKey(p, f)
	switch {
	case lacking && (missed == nil || level != result.Info || p.isTest()):
		if p.fields[f].doubt != "" {
			j.skipField(p, f, level)
			return finding, nil, false
		}
		return j.notSteerable(p, f, level)
	case missed != nil:
		return j.missesPod(p, f, missed), []*attempt{j.working[missed]}, true
	}
	return finding, nil, false
}

// lack says how grave it is that no key reaches the field.
func (j *judge) lack(p *pod, f field) (level result.Severity, lacking bool) {
	s := &p.fields[f]
	if !s.open() {
		return "", false
	}
	// A broken affinity key has its own finding, and would send the pod to a pool once fixed.
	poolless := !p.pinned() && len(p.fields[affinity].faults) == 0
	switch {
	case f == affinity:
		return result.Info, !poolless || !p.fields[nodeSelector].open()
	case f == spread:
		return result.Info, !p.isDaemonSet() && !p.isTest() && (!p.runsOnce() || j.widest(spread) != nil)
	case f == nodeSelector && !poolless, f == tolerations && p.toleratesAll(), p.isTest():
		return result.Info, true
	case p.isDaemonSet() || s.jointly || s.partial != nil || f == nodeSelector && p.fields[affinity].partial != nil:
		return result.Warning, true
	}
	return result.Error, true
}

func (j *judge) skipField(p *pod, f field, level result.Severity) {
	if level != result.Info {
		j.skipped = append(j.skipped,
			result.Skip{What: fmt.Sprintf("probe of %s of %s", f, p.object.Ref()), Reason: p.fields[f].doubt})
	}
}

// widest is the key that steers the field of the most pods, or else the one nearest the top.
func (j *judge) widest(f field) *key {
	var widest *key
	rank := func(k *key) []int { return []int{-j.reachOn[k], -j.reach[k], k.path.Depth(), k.number} }
	for k := range j.reach {
		if k.shape.field == f && (widest == nil || slices.Compare(rank(k), rank(widest)) < 0) {
			widest = k
		}
	}
	return widest
}

func (j *judge) notSteerable(p *pod, f field, level result.Severity) (result.Finding, []*attempt, bool) {
	if a := p.fields[f].partial; a != nil {
		message := fmt.Sprintf("only a part of %s reaches this pod", a.key)
		return p.finding(PodNotSteerable, level, f, message, "Print the whole value, with `toYaml`."), []*attempt{
			a,
		}, true
	}
	message := fmt.Sprintf("no value sets the %s of this pod", f)
	switch {
	case f == nodeSelector && level != result.Info:
		message = "no value sends this pod to a node pool, by nodeSelector or by required node affinity"
	case f == tolerations && level != result.Info:
		message = "no value gives this pod tolerations, so it cannot run on tainted nodes"
	}
	var shown []*attempt
	fix := fmt.Sprintf("Add a key for %s to the values, and print it in this pod's spec.", f)
	if widest := j.widest(f); p.fields[f].jointly {
		message += "; a key reaches it only while another is set too"
	} else if widest != nil {
		shown = []*attempt{j.working[widest]}
		if above := widest.path.Parent(); above == keypath.Global || above == p.template.Scope {
			message += fmt.Sprintf("; the key %s reaches other pods but not this one", widest)
			fix = fmt.Sprintf("Print .Values.%s, or a key of its own, in this pod's spec.",
				strings.TrimPrefix(widest.String(), p.template.Scope.String()+"."))
		}
	}
	return p.finding(PodNotSteerable, level, f, message, fix), shown, true
}

// missedKey finds a key that promises to steer this pod, steers others, and does not steer it.
func (j *judge) missedKey(p *pod, f field) *key {
	s := &p.fields[f]
	if p.spec == nil || f == spread && (p.isDaemonSet() || p.runsOnce() && s.open()) ||
		f == affinity && p.isTest() && s.open() {
		return nil
	}
	if slices.ContainsFunc(s.routes, func(r route) bool {
		return r.key.path.Within(keypath.Global) || j.isGiven(r.key)
	}) {
		return nil
	}
	for _, k := range j.keys {
		if k.shape.field != f || j.reach[k] == 0 || s.has(k) {
			continue
		}
		scope := p.template.Scope
		isGlobal := k.path.Within(keypath.Global) && (j.declaredForAll(k, scope) || p.template.reads(k.path))
		if isGlobal || j.isDefaultForAll(k, p) || k.strict && k.path.Parent() == scope && s.open() && s.doubt == "" {
			return k
		}
	}
	return nil
}

// declaredForAll reports whether a global key is offered for every pod of a chart. One that lies deeper in `global`
// and steers few pods belongs to a component.
func (j *judge) declaredForAll(k *key, chart keypath.Path) bool {
	return k.declaredIn != nil && chart.Within(k.declaredIn.scope) &&
		(k.path.Parent() == keypath.Global || 2*j.reach[k] >= len(j.pods))
}

var defaultName = regexp.MustCompile(`(?i)^(default|common|shared|global)`)

// isDefaultForAll reports whether a key is named as a default, as `defaultTolerations` and `common.nodeSelector` are,
// and steers most of the other pods of the pod's chart.
func (j *judge) isDefaultForAll(k *key, p *pod) bool {
	home := j.chart.partOf(k.path)
	isSection := k.path.Depth() == home.scope.Depth()+2 &&
		slices.Contains([]string{"default", "defaults", "common", "shared"}, k.path.Parent().Name())
	if home != p.template.part || k.declaredIn == nil || !isSection && !defaultName.MatchString(k.path.Name()) {
		return false
	}
	siblings := slices.DeleteFunc(slices.Clone(j.pods), func(other *pod) bool { return other.template.part != home })
	return j.reach[k] >= 2 && 2*j.reach[k] > len(siblings) && !p.isDaemonSet()
}

// missLevel is info where a maintainer would leave the miss alone: on a test pod, for the main workload's affinity
// or spread, and for a spread of one pod.
func missLevel(p *pod, f field, missed *key) result.Severity {
	isMainWorkloads := missed.path.Parent() == p.template.Scope && !defaultName.MatchString(missed.path.Name())
	if p.isTest() || (f == affinity || f == spread) && isMainWorkloads || f == spread && p.isSingle() {
		return result.Info
	}
	return result.Warning
}

// isGiven reports whether the user's own values set the key, and so may shadow another.
func (j *judge) isGiven(k *key) bool {
	value, _ := k.path.Get(j.chart.given)
	return trace.IsSet(value)
}

func (j *judge) missesPod(p *pod, f field, missed *key) result.Finding {
	message := fmt.Sprintf("the key %s reaches other pods but not this one", missed)
	fix := fmt.Sprintf("Fall back to %s in this pod's template.", missed)
	if own := p.shadowOf(missed); own != nil {
		message = fmt.Sprintf("%s does not reach this pod: the default of %s shadows it", missed, own)
		fix = fmt.Sprintf("Leave %s empty by default, or merge the two.", own)
	}
	return p.finding(ValueMissesPod, missLevel(p, f, missed), f, message, fix)
}

// shadowOf finds the pod's own key whose default takes the place of a wider one.
func (p *pod) shadowOf(wider *key) *key {
	for _, r := range p.fields[wider.shape.field].routes {
		if trace.IsSet(r.key.current) && p.template.reads(wider.path) {
			return r.key
		}
	}
	return nil
}
