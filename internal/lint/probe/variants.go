package probe

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/podfit/podfit/internal/lint/probe/keypath"
	"github.com/podfit/podfit/internal/lint/probe/trace"
	"github.com/podfit/podfit/internal/model/result"
	"github.com/podfit/podfit/internal/source/render"
)

// variant is the chart under some switches, with the pods that first appear there.
type variant struct {
	switches keypath.Settings
	pods     []*pod
	// whole is a render of all its templates.
	whole *trial
}

func (v *variant) templates() []*template { return templatesOf(v.pods) }

func templatesOf(pods []*pod) []*template {
	var templates []*template
	for _, p := range pods {
		if !slices.Contains(templates, p.template) {
			templates = append(templates, p.template)
		}
	}
	return templates
}

// disabledWorkload is a workload that the user's values leave off.
type disabledWorkload struct {
	template *template
	kind     string
	ways     []keypath.Settings
	// madeUp says that the ways hold values that the chart does not suggest, so it is no news if they fail.
	madeUp bool
	// switches turn it on, and pods are what then appears. Otherwise reason says why nothing does.
	switches keypath.Settings
	pods     []*pod
	reason   string
}

// findVariants renders the chart as given, then turns on the workloads that are off, in as few variants as will render.
func (p *prober) findVariants(ctx context.Context) ([]*variant, error) {
	whole := p.try(ctx, nil, nil)
	if whole.err != nil {
		return nil, whole.err
	}
	given := &variant{whole: whole}
	for _, s := range whole.workloads {
		given.pods = append(given.pods, &pod{renderedWorkload: s})
	}
	found := p.findDormant(given.pods)
	each(found, func(d *disabledWorkload) bool { return p.wake(ctx, d, given.pods) })

	variants, known := []*variant{given}, given.pods
	var awake []*disabledWorkload
	for _, d := range found {
		if d.pods = unknownPods(d.pods, known); len(d.pods) > 0 {
			awake, known = append(awake, d), slices.Concat(known, d.pods)
		}
	}
	for _, more := range each(compatible(awake), func(group []*disabledWorkload) []*variant {
		return p.combine(ctx, group)
	}) {
		variants = append(variants, more...)
	}
	p.skipDormant(found, variants)
	return variants, nil
}

func (p *prober) findDormant(on []*pod) []*disabledWorkload {
	var found []*disabledWorkload
	seen := map[string]bool{}
	for _, t := range p.chart.templates {
		subchart := t.part.turnedOn(p.chart.values)
		solver := trace.Solver{Values: subchart.Over(p.chart.values), Choices: p.chart.choices}
		filler := trace.Solver{Values: solver.Values, Choices: solver.Choices, Fixed: namesScheduling, Fills: true}
		for _, site := range p.workloadSites(t) {
			d := &disabledWorkload{template: t, kind: site.Kind}
			ways := solver.Ways(site.When)
			if d.madeUp = len(ways) == 0 && !d.among(on); d.madeUp {
				ways = filler.Ways(site.When)
			}
			for _, way := range ways {
				d.ways = append(d.ways, t.withEntries(way.With(subchart))...)
			}
			name := fmt.Sprint(t.Name, d.kind, d.ways)
			if isOn := d.among(on) && (len(d.ways) == 0 || len(d.ways[0]) == 0); !isOn && !seen[name] {
				found, seen[name] = append(found, d), true
			}
		}
	}
	return found
}

func namesScheduling(path keypath.Path) bool { return schedulingWord.MatchString(string(path)) }

// workloadSites takes a list of containers for a workload only where the template does not spell out any kind.
func (p *prober) workloadSites(t *template) []trace.Site {
	if t.isNotes() {
		return nil
	}
	spellsKinds := slices.ContainsFunc(t.Sites, func(s trace.Site) bool { return s.Kind != "" })
	return slices.DeleteFunc(slices.Clone(t.Sites), func(s trace.Site) bool {
		return spellsKinds && !slices.Contains(p.kinds, s.Kind)
	})
}

func (d *disabledWorkload) makes(s *renderedWorkload) bool {
	return s.template == d.template && (d.kind == "" || s.object.GetKind() == d.kind)
}

func (d *disabledWorkload) among(pods []*pod) bool {
	return slices.ContainsFunc(pods, func(p *pod) bool { return d.makes(p.renderedWorkload) })
}

// wake tries the ways of turning a workload on, rendering only its template.
func (p *prober) wake(ctx context.Context, d *disabledWorkload, known []*pod) bool {
	d.reason = "it is off, and the probe found no values that turn it on"
	for _, way := range d.ways {
		if len(way) == 0 {
			continue
		}
		switches, t := p.tryFilling(ctx, way, []*template{d.template})
		if t.err != nil && !d.madeUp {
			d.reason = cannotWake(way, t.err)
		}
		for _, s := range t.workloads {
			if d.makes(s) {
				d.pods = append(d.pods, &pod{renderedWorkload: s, enabledBy: switches})
			}
		}
		if d.switches, d.pods = switches, unknownPods(d.pods, known); len(d.pods) > 0 {
			return true
		}
	}
	return false
}

func cannotWake(way keypath.Settings, err error) string {
	_, _, text := cause(err)
	return fmt.Sprintf("it is off, and the chart does not render with %s: %s", describe(way), text)
}

// maxFillings is how many errors of one render are answered with further values.
const maxFillings = 8

// tryFilling renders. It gives a placeholder to the values that a failing template requires, and sets those for
// whose lack it calls `fail`.
func (p *prober) tryFilling(
	ctx context.Context, switches keypath.Settings, templates []*template,
) (keypath.Settings, *trial) {
	for count := 0; ; count++ {
		t := p.try(ctx, switches, templates)
		if t.err == nil {
			if refused := p.refuses(ctx, switches); refused != nil {
				return switches, &trial{err: refused}
			}
			return switches, t
		}
		filled := p.fillRequired(switches, t.err)
		if len(filled) == len(switches) {
			filled = p.avoidFailure(switches, t.err)
		}
		if len(filled) == len(switches) || count == maxFillings {
			return switches, t
		}
		switches = filled
	}
}

func (p *prober) fillRequired(switches keypath.Settings, failure error) keypath.Settings {
	filled := keypath.Settings{}
	for _, t := range p.chart.templates {
		if !strings.Contains(failure.Error(), t.Name) {
			continue
		}
		for path := range t.Required {
			if current, _ := path.Get(p.chart.values); path.Concrete() && (current == nil || current == "") {
				filled[path] = trace.Placeholder
			}
		}
	}
	return filled.With(switches)
}

// avoidFailure adds the values under which a template does not reach the `fail` that it called.
func (p *prober) avoidFailure(switches keypath.Settings, err error) keypath.Settings {
	solver := trace.Solver{Values: switches.Over(p.chart.values), Choices: p.chart.choices,
		Fixed: func(path keypath.Path) bool {
			_, isSet := switches[path]
			return isSet || namesScheduling(path) || path == keypath.Upgrade
		}}
	for _, t := range p.chart.templates {
		if !render.Declined(err) || !strings.Contains(err.Error(), t.Name) {
			continue
		}
		for _, failure := range t.Failures {
			ways := solver.Ways(failure.Avoided)
			// A computed message may be another call's, so that one counts only if it is known to be reached.
			isReached := failure.Text != "" || len(ways) > 0 && len(ways[0]) > 0
			at := slices.IndexFunc(ways, func(way keypath.Settings) bool { return len(way) > 0 })
			if at >= 0 && isReached && strings.Contains(err.Error(), failure.Text) {
				return ways[at].With(switches)
			}
		}
	}
	return switches
}

func unknownPods(pods, known []*pod) []*pod {
	return slices.DeleteFunc(pods, func(p *pod) bool {
		return slices.ContainsFunc(known, func(k *pod) bool {
			return k.template == p.template && k.object.Ref() == p.object.Ref()
		})
	})
}

func isUpgrade(settings keypath.Settings) bool { return trace.IsSet(settings[keypath.Upgrade]) }

// compatible groups the workloads whose switches agree. Upgrades stay apart, as many charts refuse one without a
// cluster.
func compatible(awake []*disabledWorkload) [][]*disabledWorkload {
	var groups [][]*disabledWorkload
	for _, d := range awake {
		at := slices.IndexFunc(groups, func(group []*disabledWorkload) bool {
			return isUpgrade(group[0].switches) == isUpgrade(d.switches) && trace.Agree(switchesOf(group), d.switches)
		})
		if at < 0 {
			at, groups = len(groups), append(groups, nil)
		}
		groups[at] = append(groups[at], d)
	}
	return groups
}

func switchesOf(group []*disabledWorkload) keypath.Settings {
	switches := keypath.Settings{}
	for _, d := range group {
		maps.Copy(switches, d.switches)
	}
	return switches
}

// combine renders the whole chart with a group on, and splits the group if that fails or turns a member off.
func (p *prober) combine(ctx context.Context, group []*disabledWorkload) []*variant {
	switches, t := p.tryFilling(ctx, switchesOf(group), nil)
	v := &variant{switches: switches, whole: t}
	var left []*disabledWorkload
	for _, d := range group {
		if slices.ContainsFunc(d.pods, func(p *pod) bool { return t.find(p.renderedWorkload) == nil }) {
			left = append(left, d)
			continue
		}
		for _, pod := range d.pods {
			pod.renderedWorkload = t.find(pod.renderedWorkload)
			if len(group) == 1 {
				pod.enabledBy = switches
			}
			v.pods = append(v.pods, pod)
		}
	}
	switch {
	case len(left) == 0:
		return []*variant{v}
	case len(left) < len(group):
		return append([]*variant{v}, p.combine(ctx, left)...)
	case len(group) > 1:
		return slices.Concat(each(halves(group), func(half []*disabledWorkload) []*variant {
			return p.combine(ctx, half)
		})...)
	case t.err != nil:
		group[0].reason = cannotWake(group[0].switches, t.err)
	}
	return nil
}

func halves[T any](items []T) [][]T { return [][]T{items[:len(items)/2], items[len(items)/2:]} }

func (p *prober) skipDormant(found []*disabledWorkload, variants []*variant) {
	for _, d := range found {
		if !slices.ContainsFunc(variants, func(v *variant) bool { return d.among(v.pods) }) {
			p.skip("probe of "+d.template.file, d.reason)
			p.unprobed = append(p.unprobed, d.template)
		}
	}
}

// skip keeps the first reason for each thing that was skipped.
func (p *prober) skip(what, reason string) {
	if !slices.ContainsFunc(p.skipped, func(s result.Skip) bool { return s.What == what }) {
		p.skipped = append(p.skipped, result.Skip{What: what, Reason: reason})
	}
}

// describe writes scalar settings as --set takes them.
func describe(settings keypath.Settings) string {
	var pairs []string
	for _, path := range slices.Sorted(maps.Keys(settings)) {
		if path != keypath.Upgrade {
			pairs = append(pairs, fmt.Sprintf("%s=%v", path, settings[path]))
		}
	}
	if isUpgrade(settings) {
		return strings.TrimSpace(strings.Join(pairs, ",") + " --is-upgrade")
	}
	return strings.Join(pairs, ",")
}
