package render

import (
	"context"
	"errors"
	"maps"
	"path"
	"slices"

	"helm.sh/helm/v4/pkg/chart/common"
	commonutil "helm.sh/helm/v4/pkg/chart/common/util"
	helmchart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
	"helm.sh/helm/v4/pkg/engine"
)

// Prepared is a chart with its subcharts chosen and its values coalesced. Those steps cost more than most templates,
// so it serves a caller that renders one chart many times with small changes. It is safe for concurrent use.
type Prepared struct {
	source *Chart
	chart  *helmchart.Chart
	scope  common.Values
	values map[string]any
	paths  map[string]string
}

// Prepare readies the chart for values, which take the place of those in opts.
func (c *Chart) Prepare(values map[string]any, opts Options) (*Prepared, error) {
	caps, err := capabilities(opts)
	if err != nil {
		return nil, err
	}
	p := &Prepared{source: c, chart: cloneChart(c.loaded), paths: map[string]string{}}
	if err := chartutil.ProcessDependencies(p.chart, values); err != nil {
		return nil, err
	}
	if p.scope, err = commonutil.ToRenderValuesWithSchemaValidation(p.chart, values, opts.release(), caps, true); err != nil {
		return nil, err
	}
	p.values, _ = p.scope["Values"].(common.Values)
	c.nameTemplates(p.chart, p.paths)
	return p, nil
}

// Values is what templates would see with changes on top. Changes hold no null and switch no subchart on or off.
// The result shares its parts, so it must not be changed.
func (p *Prepared) Values(changes map[string]any) map[string]any {
	values := loader.MergeMaps(p.values, changes)
	if global, changed := changes[common.GlobalKey]; changed {
		shareGlobal(p.chart, values, map[string]any{common.GlobalKey: global})
	}
	return values
}

func shareGlobal(chart *helmchart.Chart, values, global map[string]any) {
	for _, sub := range chart.Dependencies() {
		own, _ := values[sub.Name()].(map[string]any)
		own = loader.MergeMaps(own, global)
		values[sub.Name()] = own
		shareGlobal(sub, own, global)
	}
}

// Render gives the documents of each template, by the engine's name for it. With only, it leaves out the templates
// that are not listed, helpers too. It checks neither the values schema nor that the output is YAML.
func (p *Prepared) Render(ctx context.Context, changes map[string]any, only map[string]bool) (map[string][]Document, error) {
	if err := p.source.abandoned.Load(); err != nil {
		return nil, errors.Join(ErrLimit, *err)
	}
	scope := maps.Clone(p.scope)
	scope["Values"] = common.Values(copyTable(p.Values(changes))) // templates may change their values
	files, err := bounded(ctx, maxRenderTime, func() (map[string]string, error) {
		return engine.Engine{CustomTemplateFuncs: templateFuncs()}.RenderWithContext(ctx, narrow(p.chart, only), scope)
	})
	if errors.Is(err, ErrLimit) {
		p.source.abandoned.Store(&err)
	}
	if err != nil {
		return nil, errors.Join(templateError(err, p.paths), err)
	}
	docs := make(map[string][]Document, len(files))
	for name, text := range files {
		if path.Base(name) == "NOTES.txt" {
			continue
		}
		for _, doc := range Split(p.paths[name], []byte(text)) {
			docs[name] = append(docs[name], Document{File: doc.File, YAML: doc.YAML})
		}
	}
	return docs, nil
}

func narrow(chart *helmchart.Chart, only map[string]bool) *helmchart.Chart {
	if only == nil {
		return chart
	}
	narrowed, folder := *chart, chart.ChartFullPath()
	narrowed.Templates = slices.DeleteFunc(slices.Clone(chart.Templates), func(file *common.File) bool {
		return !only[folder+"/"+file.Name]
	})
	narrowed.SetDependencies()
	for _, sub := range chart.Dependencies() {
		narrowed.AddDependency(narrow(sub, only))
	}
	return &narrowed
}
