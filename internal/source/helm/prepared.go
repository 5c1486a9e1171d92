package helm

import (
	"context"
	"maps"
	"slices"
	"sync"

	"helm.sh/helm/v4/pkg/chart/common"
	"helm.sh/helm/v4/pkg/chart/v2/loader"

	"github.com/podfit/podfit/internal/model/yamldoc"
	"github.com/podfit/podfit/internal/source/render"
)

// Prepared is a chart with its subcharts chosen and its values coalesced. Those steps cost more than most templates,
// so it serves a caller that renders one chart many times with small changes. It is safe for concurrent use.
type Prepared struct {
	source *Chart
	id     uint64
	given  preparation

	lock sync.Mutex
	// coalesced is the child's answer with the values, once they were asked for.
	coalesced *answer
}

// preparation is what the child makes a prepared chart from.
type preparation struct {
	Values  map[string]any
	Release release
}

// Prepare readies the chart for values, which take the place of those in opts. The work is done at the first use.
func (c *Chart) Prepare(values map[string]any, opts Options) *Prepared {
	opts.SkipSchemaValidation = true
	return &Prepared{source: c, id: render.NextID(), given: preparation{values, opts.release()}}
}

// Values is what templates would see with changes on top. Changes hold no null and switch no subchart on or off.
// The result shares its parts, so it must not be changed.
func (p *Prepared) Values(ctx context.Context, changes map[string]any) (map[string]any, error) {
	p.lock.Lock()
	if p.coalesced == nil {
		a, err := p.source.ask(ctx, request{Step: preparedValuesStep, PreparedID: p.id}, &p.given)
		if err != nil {
			p.lock.Unlock()
			return nil, err
		}
		restoreEmpty(a.Values)
		p.coalesced = &a
	}
	p.lock.Unlock()
	return p.coalesced.Subcharts.apply(p.coalesced.Values, changes), nil
}

// Render gives the documents of each template, by the engine's name for it. With only, it leaves out the templates
// that are not listed, helpers too. It checks neither the values schema nor that the output is YAML.
// A random function gives the same at every call, so that a part of the chart renders as it does in the whole.
func (p *Prepared) Render(
	ctx context.Context, changes map[string]any, only map[string]bool,
) (map[string][]yamldoc.Document, error) {
	a, err := p.source.ask(ctx, request{
		Step: preparedRenderStep, PreparedID: p.id, Values: changes,
		Only: slices.Collect(maps.Keys(only)), Narrow: only != nil,
	}, &p.given)
	return a.ByTemplate, err
}

// subcharts is the tree of the subcharts that are on, by name.
type subcharts map[string]subcharts

// apply puts changes over coalesced values, and hands the global ones down.
func (s subcharts) apply(values, changes map[string]any) map[string]any {
	values = loader.MergeMaps(values, changes)
	if global, changed := changes[common.GlobalKey]; changed {
		s.share(values, map[string]any{common.GlobalKey: global})
	}
	return values
}

func (s subcharts) share(values, global map[string]any) {
	for name, below := range s {
		own, _ := values[name].(map[string]any)
		own = loader.MergeMaps(own, global)
		values[name] = own
		below.share(own, global)
	}
}
