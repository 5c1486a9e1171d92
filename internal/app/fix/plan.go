package fix

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/podfit/podfit/internal/app/check"
	"github.com/podfit/podfit/internal/model/result"
	"github.com/podfit/podfit/internal/source/gotemplate"
	"github.com/podfit/podfit/internal/source/helm"
	"github.com/podfit/podfit/internal/source/locate"
)

// planner proposes the repairs for one state.
type planner struct {
	*fixer
	state    *state
	outline  *helm.Outline
	sketches map[string][]gotemplate.Line
}

func (x *fixer) plan(ctx context.Context, s *state) ([]repair, error) {
	findings := slices.DeleteFunc(s.faults(), func(f result.Finding) bool {
		return !check.LacksField(f) && !check.HasWrongDepth(f)
	})
	if len(findings) == 0 {
		return nil, nil
	}
	p := &planner{fixer: x, state: s}
	var err error
	if p.outline, err = s.source.Chart.Outline(ctx, s.source.Options.Values); err != nil {
		return nil, err
	}
	var files []string
	for _, pod := range s.pods() {
		files = append(files, pod.File)
	}
	for _, f := range findings {
		files = append(files, f.ObjectFile())
	}
	m, err := s.source.Chart.Sketch(ctx, files)
	if err != nil {
		return nil, err
	}
	p.sketches = m.Sketches

	var repairs []repair
	for _, f := range findings {
		found, err := p.repairsOf(ctx, f)
		if why, isRefused := errors.AsType[refusal](err); isRefused {
			x.explain([]result.Finding{f}, string(why))
		} else if err != nil {
			return nil, err
		}
		for _, r := range found {
			repairs = merge(repairs, r)
		}
	}
	return repairs, nil
}

func (p *planner) repairsOf(ctx context.Context, f result.Finding) ([]repair, error) {
	if _, err := p.open(f.ObjectFile()); err != nil {
		return nil, err
	}
	if check.LacksField(f) {
		options, err := p.addField(ctx, f)
		return []repair{{findings: []result.Finding{f}, options: options}}, err
	}
	var repairs []repair
	for _, options := range p.correctDepths(ctx, f) {
		repairs = append(repairs, repair{findings: []result.Finding{f}, options: options, isGuess: true})
	}
	return repairs, ctx.Err()
}

// merge joins repairs that begin with the same edit, as those for the pods of one loop do.
func merge(repairs []repair, r repair) []repair {
	if len(r.options) == 0 {
		return repairs
	}
	for i, other := range repairs {
		a, b := other.options[0].edits[0], r.options[0].edits[0]
		if a.path == b.path && a.equal(b) && (r.isGuess || fieldOf(other.findings[0]) == fieldOf(r.findings[0])) {
			repairs[i].findings = append(other.findings, r.findings...) //nolint:gocritic // other is repairs[i]
			for j, o := range other.options {
				if o.followers != nil {
					other.options[j].followers = append(slices.Clip(o.followers), r.findings[0].Object)
				}
			}
			return repairs
		}
	}
	return append(repairs, r)
}

func (p *planner) open(path string) (*file, error) { return p.disk.open(p.state.texts, path) }

// openAt opens the file that writes a line of output, and gives the line in it.
func (p *planner) openAt(place gotemplate.Place) (*file, int, error) {
	f, err := p.open(place.File)
	if err == nil && place.Line > len(f.lines) {
		err = refuse("%s has changed", place.File)
	}
	return f, place.Line - 1, err
}

func last[T any](list []T) T { return list[len(list)-1] }

func fieldOf(f result.Finding) string { return f.Path[strings.LastIndex(f.Path, ".")+1:] }

// site renders the finding's object, and follows a path in it.
func (p *planner) site(ctx context.Context, f result.Finding, path string) (locate.Site, error) {
	s := p.state.source
	m, err := s.Chart.Map(ctx, []string{f.ObjectFile()}, locate.Reproducing(s.Options, f))
	if err != nil {
		return locate.Site{}, err
	}
	f.Path = path
	site, found := locate.InOutput(m, f)
	if !found {
		return site, refuse("its lines could not be found in %s", f.ObjectFile())
	}
	return site, nil
}

// podSpec finds the lines of the template that write the mapping at a path.
func (p *planner) podSpec(ctx context.Context, f result.Finding, path string) (podSpec, locate.Site, error) {
	site, err := p.site(ctx, f, path)
	if err != nil {
		return podSpec{}, site, err
	}
	line := site.Line(last(site.Steps).Key)
	if site.Rest != "" || line.Printed {
		return podSpec{}, site, refuse("its spec is not written as lines of the template")
	}
	template, at, err := p.openAt(last(line.Places))
	if err != nil {
		return podSpec{}, site, err
	}
	spec, err := podSpecAt(template, at)
	return spec, site, err
}

// specPathOf is where a built-in workload keeps its pod spec.
func specPathOf(object string) string {
	switch kind, _, _ := strings.Cut(object, "/"); kind {
	case "Pod":
		return "spec"
	case "CronJob":
		return "spec.jobTemplate.spec.template.spec"
	}
	return "spec.template.spec"
}
