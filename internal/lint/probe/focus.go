package probe

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/podfit/podfit/internal/model/yamldoc"
	"github.com/podfit/podfit/internal/source/helm"
)

var missingTemplate = regexp.MustCompile(`no template "([^"]+)"`)

// renderOnly renders the templates and what they depend on, which is most often a small part of the chart.
func (c *chart) renderOnly(
	ctx context.Context, prepared *helm.Prepared, values map[string]any, templates []*template,
) (map[string][]yamldoc.Document, error) {
	only := c.focus(templates)
	for {
		docs, err := prepared.Render(ctx, values, only)
		if err == nil || only == nil {
			return docs, err
		}
		match := missingTemplate.FindStringSubmatch(err.Error())
		if match == nil || c.byName[match[1]] == nil || only[match[1]] {
			return nil, err
		}
		only[match[1]] = true
		for _, t := range templates {
			if strings.Contains(err.Error(), t.Name) {
				t.alsoIncludes.Store(match[1], true)
			}
		}
	}
}

// focus names what has to be rendered to get the output of the templates. Nil means everything.
func (c *chart) focus(templates []*template) map[string]bool {
	if len(templates) == 0 || slices.ContainsFunc(templates, func(t *template) bool { return t.needsAll.Load() }) {
		return nil
	}
	names := map[string]bool{}
	for _, name := range c.groundwork {
		names[name] = true
	}
	for _, t := range templates {
		for _, name := range t.Includes {
			names[name] = true
		}
		for name := range t.alsoIncludes.Range {
			names[name.(string)] = true
		}
	}
	return names
}

// checkFocus finds the templates whose pods come out differently when the rest of the chart is left out.
func (p *prober) checkFocus(ctx context.Context, v *variant, templates []*template) {
	narrow := p.try(ctx, v.switches, templates)
	if narrow.err != nil && len(templates) > 1 {
		for _, half := range halves(templates) {
			p.checkFocus(ctx, v, half)
		}
		return
	}
	for _, pod := range v.pods {
		s := narrow.find(pod.renderedWorkload)
		if slices.Contains(templates, pod.template) && (s == nil || s.scheduling() != pod.scheduling()) {
			pod.template.needsAll.Store(true)
		}
	}
}
