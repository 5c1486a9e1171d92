package render

import (
	"errors"
	"fmt"
	"sync"

	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
	"k8s.io/utils/lru"

	"github.com/podfit/podfit/internal/model/result"
	"github.com/podfit/podfit/internal/model/yamldoc"
)

// errLacks has the parent send the request again, in full.
var errLacks = errors.New("not in the child's memory")

// serve answers a request in the child process.
func serve(q request, at func(string)) (a answer) {
	defer func() {
		if cause := recover(); cause != nil {
			a = answer{Failure: &failure{Text: fmt.Sprintf("rendering failed: %v", cause)}}
		}
	}()
	restoreEmpty(q.Values)
	a, err := take(q, at)
	if errors.Is(err, errLacks) {
		return answer{Lacks: true}
	}
	if err == nil {
		err = checkOutputSize(a.Documents)
	}
	if err != nil {
		input, _ := errors.AsType[*result.InputError](err)
		return answer{Failure: &failure{Text: err.Error(), Input: input, Declined: Declined(err)}}
	}
	return a
}

// checkOutputSize holds a render to the limit of a file, since the parent will decode it like one.
func checkOutputSize(docs []yamldoc.Document) error {
	size := 0
	for _, doc := range docs {
		if size += len(doc.YAML); size > yamldoc.MaxBytes {
			return doc.BadInput(0, "the output is past the limit of %d MiB", yamldoc.MaxBytes>>20)
		}
	}
	return nil
}

func take(q request, at func(string)) (a answer, err error) {
	if q.Step == buildStep {
		a.Documents, err = build(q.Source.Dir, q.Source.Path)
		return a, err
	}
	chart, err := keptChart(q)
	if err != nil {
		return a, err
	}
	switch q.Step {
	case renderStep:
		a.Documents, err = chart.template(q.Values, q.Release, at)
	case outlineStep:
		a.Outline, err = chart.outline(q.Values)
	case ownAPIsStep:
		enabled := cloneChart(chart.loaded)
		err = chartutil.ProcessDependencies(enabled, q.Values)
		a.APIs = chart.ownAPIs(enabled)
	case preparedValuesStep, preparedRenderStep:
		return chart.takePrepared(q, at)
	}
	return a, err
}

// keptCharts holds the charts that were used last. The parent does not say when it is done with one.
var (
	keptCharts = lru.New(4)
	keeping    sync.Mutex
)

func keptChart(q request) (*loadedChart, error) {
	keeping.Lock()
	kept, found := keptCharts.Get(q.Source.ID)
	if !found && (q.Step == loadStep || q.Source.Dir != "" || q.Source.Archive != nil) {
		kept = sync.OnceValues(func() (*loadedChart, error) { return load(q.Source) })
		keptCharts.Add(q.Source.ID, kept)
	}
	keeping.Unlock()
	if kept == nil {
		return nil, errLacks
	}
	return kept.(func() (*loadedChart, error))()
}

func (c *loadedChart) takePrepared(q request, at func(string)) (a answer, err error) {
	if given := q.Preparation; given != nil {
		c.prepared.LoadOrStore(q.PreparedID, sync.OnceValues(func() (*preparedChart, error) {
			restoreEmpty(given.Values)
			return c.prepare(given.Values, given.Release)
		}))
	}
	kept, found := c.prepared.Load(q.PreparedID)
	if !found {
		return a, errLacks
	}
	p, err := kept.(func() (*preparedChart, error))()
	if err != nil {
		return a, err
	}
	if q.Step == preparedValuesStep {
		return answer{Values: p.values, Subcharts: p.subcharts}, nil
	}
	var only map[string]bool
	if q.Narrow {
		only = map[string]bool{}
		for _, name := range q.Only {
			only[name] = true
		}
	}
	a.ByTemplate, err = p.render(q.Values, only, at)
	return a, err
}
