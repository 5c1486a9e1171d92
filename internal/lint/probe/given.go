package probe

import (
	"fmt"
	"maps"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/podfit/podfit/internal/lint/probe/keypath"
	"github.com/podfit/podfit/internal/lint/probe/trace"
	"github.com/podfit/podfit/internal/model/result"
	"github.com/podfit/podfit/internal/model/yamldoc"
)

// userExpects reports whether the user sets the key to a value of their own, for a component that is on, and every
// template that might read it was probed.
func (j *judge) userExpects(k *key) bool {
	value, _ := k.path.Get(j.chart.given)
	home := j.chart.partOf(k.path)
	if !trace.IsSet(value) || j.chart.isOff(k.path) || len(home.Templates) == 0 || j.isDefault(k, value) {
		return false
	}
	return j.mustShow(k) && !j.isAnchor(k, value)
}

// isDefault reports whether the user only repeats the chart's value, as in a copy of its values.yaml.
func (j *judge) isDefault(k *key, value any) bool {
	return slices.ContainsFunc(j.chart.parts, func(p *part) bool {
		own, _ := k.path[min(len(p.scope), len(k.path)):].Get(p.Defaults)
		return k.path.Within(p.scope) && reflect.DeepEqual(own, value)
	})
}

// isAnchor reports whether the user gives the same value to a key that is read, as they do with a YAML anchor, or
// keeps the key in a section that by convention holds only anchors.
func (j *judge) isAnchor(k *key, value any) (found bool) {
	top := k.path.Steps()[0]
	found = strings.HasPrefix(top, "x-") || strings.HasPrefix(top, ".") || strings.HasPrefix(top, "_")
	walkValues(keypath.Root, j.chart.given, func(path keypath.Path, other any) {
		found = found || path != k.path && holds(other, value) &&
			slices.ContainsFunc(j.chart.templates, func(t *template) bool { return t.mayRead(path) }) &&
			(k.number > 0 && namesScheduling(path) || sameOption(path, k.path))
	})
	return found
}

// holds reports whether whole is part, or a map that has merged it in.
func holds(whole, part any) bool {
	all, _ := whole.(map[string]any)
	some, isMap := part.(map[string]any)
	for name, value := range some {
		if !reflect.DeepEqual(all[name], value) {
			return false
		}
	}
	return isMap || reflect.DeepEqual(whole, part)
}

// notRead reports a value of the user's that reaches no pod.
func (j *judge) notRead(k *key) result.Finding {
	finding := j.atGiven(k.path)
	finding.Rule, finding.Severity = ValueNotRead, result.Error
	finding.Message = fmt.Sprintf("%s is set, but reaches no pod", k)
	finding.Fix = "Remove it: the chart has no key that sets this."
	if working := j.nearestWorking(k); len(working) > 0 {
		finding.Message += "; the chart reads " + strings.Join(working, ", ")
		finding.Fix = "Move the value to " + strings.Join(working, " or ") + "."
	}
	return finding
}

// nearestWorking names the keys that do what k was meant to, and that share the most steps with it.
func (j *judge) nearestWorking(k *key) []string {
	const most = 4
	closeness := map[keypath.Path]int{}
	add := func(path keypath.Path, isOn bool) {
		shared := slices.DeleteFunc(path.Parent().Steps(), func(step string) bool {
			return !slices.ContainsFunc(k.path.Steps(), func(own string) bool { return strings.EqualFold(own, step) })
		})
		score := 4 * len(shared)
		if isOn {
			score += 2
		}
		if len(shared) == path.Depth()-1 { // it lies in no other component
			score++
		}
		closeness[path] = max(closeness[path], score)
	}
	for _, t := range j.chart.templates {
		for _, path := range t.ReadOrder {
			if k.number < 0 && sameOption(path, k.path) && path.Concrete() {
				add(path, !j.chart.isOff(path))
			}
		}
	}
	for other := range j.reach {
		switch {
		case k.number < 0 || other.shape.field != k.shape.field:
		case other.shape == affinityShape && slices.Contains(affinityShape.members, k.shape.name):
			add(other.path.Child(k.shape.name), j.reachOn[other] > 0)
		case other.shape == k.shape:
			add(other.path, j.reachOn[other] > 0)
		}
	}
	best := slices.Max(append(slices.Collect(maps.Values(closeness)), 0))
	var names []string
	for _, path := range slices.Sorted(maps.Keys(closeness)) {
		if closeness[path] == best && len(names) < most {
			names = append(names, path.String())
		}
	}
	return names
}

// atGiven starts a finding on a value of the user's. LocateGiven finds its line.
func (j *judge) atGiven(path keypath.Path) result.Finding {
	j.givenPaths[path.String()] = path
	home := j.chart.partOf(path)
	return result.Finding{Object: "Chart/" + home.Name, Path: path.String(), File: j.chart.parts[0].ValuesFile}
}

// LocateGiven points the findings on the user's own values at the last of these values files that sets each.
func (r *Result) LocateGiven(files []string) {
	for _, file := range files {
		// A pipe has been read already.
		if info, err := os.Stat(file); err != nil || !info.Mode().IsRegular() || len(r.prober.givenPaths) == 0 {
			continue
		}
		text, _ := yamldoc.ReadFile(file, yamldoc.MaxBytes) // without it the finding keeps its place
		for i, f := range r.Findings {
			if f.Rule != ValueNotRead && f.Rule != DefaultSurvivesOverride {
				continue
			}
			if line := lineOf(text, r.prober.givenPaths[f.Path].Steps()); line > 0 {
				r.Findings[i].File, r.Findings[i].Line = file, line
			}
		}
	}
}

// anyPool matches the labels that say what a node is or where it stands, and not which pool it is in.
var anyPool = regexp.MustCompile(
	`^((beta\.)?kubernetes\.io/(os|arch)|(topology|failure-domain\.beta)\.kubernetes\.io/.*)$`)

// survivingDefaults reports the maps with which the user means to replace a default, which Helm merges instead.
func (j *judge) survivingDefaults() []result.Finding {
	var findings []result.Finding
	for _, k := range j.keys {
		value, _ := k.path.Get(j.chart.given)
		given, isMap := value.(map[string]any)
		switch {
		case !isMap || j.reachOn[k] == 0:
		case k.shape == selectorShape:
			findings = append(findings, j.survivingLabels(k, given)...)
		case k.shape.field == affinity:
			findings = append(findings, j.survivingAffinity(k.path, given)...)
		}
	}
	return findings
}

func (j *judge) survivingLabels(k *key, given map[string]any) []result.Finding {
	merged, _ := k.current.(map[string]any)
	var survivors, own []string
	for _, name := range slices.Sorted(maps.Keys(merged)) {
		_, isGiven := given[name]
		selects := slices.ContainsFunc(j.variants[0].pods, func(p *pod) bool {
			if p.spec == nil || !p.fields[nodeSelector].has(k) {
				return false
			}
			_, has := p.spec.NodeSelector[name]
			return has
		})
		switch {
		case merged[name] == nil || anyPool.MatchString(name) || !selects:
		case isGiven:
			own = append(own, name)
		default:
			survivors = append(survivors, name)
		}
	}
	if len(survivors) == 0 || len(own) == 0 && len(given) > 0 {
		return nil
	}
	names := strings.Join(survivors, ", ")
	finding := j.survivor(k.path,
		fmt.Sprintf("Helm merges %s with its default, so the pods still need a node labelled %s", k, names))
	finding.Fix = fmt.Sprintf("To drop the default, set %s to null under %s.", names, k)
	return []result.Finding{finding}
}

// survivingAffinity finds the empty maps that stand where the default has rules.
func (j *judge) survivingAffinity(path keypath.Path, given map[string]any) []result.Finding {
	if merged, _ := path.Get(j.chart.values); len(given) == 0 && holdsRules(merged) {
		finding := j.survivor(path,
			fmt.Sprintf("Helm merges maps, so the empty %s leaves the default's rules in place", path))
		finding.Fix = fmt.Sprintf("To drop the default, set %s to null.", path)
		return []result.Finding{finding}
	}
	var findings []result.Finding
	for _, name := range slices.Sorted(maps.Keys(given)) {
		if inner, isMap := given[name].(map[string]any); isMap {
			findings = append(findings, j.survivingAffinity(path.Child(name), inner)...)
		}
	}
	return findings
}

func holdsRules(value any) bool {
	members, _ := value.(map[string]any)
	terms, _ := value.([]any)
	return len(terms) > 0 || slices.ContainsFunc(slices.Collect(maps.Values(members)), holdsRules)
}

func (j *judge) survivor(path keypath.Path, message string) result.Finding {
	finding := j.atGiven(path)
	finding.Rule, finding.Severity, finding.Message = DefaultSurvivesOverride, result.Warning, message
	return finding
}
