package probe

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"

	"github.com/podfit/podfit/internal/lint/probe/keypath"
	"github.com/podfit/podfit/internal/model/manifest"
	"github.com/podfit/podfit/internal/model/result"
	"github.com/podfit/podfit/internal/model/yamldoc"
	"github.com/podfit/podfit/internal/source/helm"
	"github.com/podfit/podfit/internal/source/render"
)

// maxTrials bounds the renders of one probe. The largest public charts take a few hundred.
const maxTrials = 4000

// trial is what one render showed.
type trial struct {
	err       error
	workloads []*renderedWorkload
	// mentioned holds the numbers of the markers that stand anywhere in the output, and commented those in its
	// comments.
	mentioned, commented map[int]bool
	// docs are the output, by template.
	docs map[string][]yamldoc.Document
}

// renderedWorkload is a workload as one render showed it.
type renderedWorkload struct {
	template *template
	object   *manifest.Object
	// spec is nil if the workload does not decode.
	spec *corev1.PodSpec
	// marks holds the numbers of the markers in each field, and pins those that bind the pod to their pool.
	marks  [fieldCount][]int
	pins   []int
	faults []result.Finding
}

// try renders the templates, or all of them if there are none, with settings over the user's values.
func (p *prober) try(ctx context.Context, settings keypath.Settings, templates []*template) *trial {
	p.slots <- struct{}{}
	defer func() { <-p.slots }()
	count := p.trials.Add(1)
	if count > maxTrials {
		p.stop(fmt.Errorf("the chart needs more than %d renders", maxTrials))
	}
	if ctx.Err() != nil {
		return &trial{err: ctx.Err()}
	}
	p.progress(fmt.Sprintf("probing %s: render %d", p.source.Path, count))
	prepared, changes := p.prepare(settings)
	docs, err := p.chart.renderOnly(ctx, prepared, changes, templates)
	if err != nil {
		p.stopIfFatal(err)
		return &trial{err: err}
	}
	return p.observe(docs)
}

// stopIfFatal ends the probe on an error that says nothing of the values that were tried.
func (p *prober) stopIfFatal(err error) {
	if errors.Is(err, render.ErrLimit) || errors.Is(err, render.ErrChild) {
		p.stop(err)
	}
}

// prepare keeps one prepared chart for each choice of subcharts, as an install and as an upgrade. It also gives the
// values to render it with. Nulls are prepared too, as Helm drops a default only while it coalesces.
func (p *prober) prepare(settings keypath.Settings) (*helm.Prepared, map[string]any) {
	switches, changes := keypath.Settings{}, maps.Clone(settings)
	for path, value := range settings {
		if value == nil && !slices.ContainsFunc(path.Steps(), keypath.IsPosition) {
			switches[path] = nil
			delete(changes, path)
		}
	}
	for _, sub := range p.chart.parts {
		for _, path := range sub.switches() {
			if value, set := settings[path]; set {
				switches[path] = value
			}
		}
	}
	opts := p.options
	opts.Upgrade = isUpgrade(settings)
	prepared, _ := p.prepared.get(fmt.Sprint(switches, opts.Upgrade), func() (*helm.Prepared, error) {
		return p.source.Prepare(switches.Over(p.chart.given), opts), nil
	})
	return prepared, changes.Values(p.chart.values)
}

// refuses checks settings against the values schemas.
func (p *prober) refuses(ctx context.Context, settings keypath.Settings) *refusal {
	if !slices.ContainsFunc(p.chart.parts, func(sub *part) bool { return len(sub.Schema) > 0 }) {
		return nil
	}
	prepared, changes := p.prepare(settings)
	values, err := prepared.Values(ctx, changes)
	if err != nil {
		p.stopIfFatal(err)
		return nil // the render reports it
	}
	current := settings.Over(p.chart.values)
	isOn := func(sub *part) bool { return len(sub.offSwitches(current)) == 0 }
	return p.chart.validate(values, isOn)
}

// observe decodes the documents that may be workloads or that hold a marker.
func (p *prober) observe(docs map[string][]yamldoc.Document) *trial {
	t := &trial{mentioned: map[int]bool{}, commented: map[int]bool{}, docs: docs}
	for _, name := range slices.Sorted(maps.Keys(docs)) {
		for _, doc := range docs[name] {
			numbers := markersIn(string(doc.YAML))
			if len(numbers) > 0 {
				live := markersIn(string(commentLine.ReplaceAll(doc.YAML, nil)))
				for _, number := range numbers {
					if slices.Contains(live, number) {
						t.mentioned[number] = true
					} else {
						t.commented[number] = true
					}
				}
			}
			for _, number := range encodedMarkersIn(doc.YAML) {
				t.mentioned[number] = true
			}
			if len(numbers) == 0 && !p.mayBeWorkload(doc.YAML) {
				continue
			}
			workloads, err := p.decoded.get(name+"\n"+string(doc.YAML), func() ([]*renderedWorkload, error) {
				return p.decode(name, doc)
			})
			if err != nil {
				return &trial{err: fmt.Errorf("%s renders to invalid YAML: %w", name, err)}
			}
			t.workloads = append(t.workloads, workloads...)
		}
	}
	return t
}

func (p *prober) decode(name string, doc yamldoc.Document) ([]*renderedWorkload, error) {
	objects, findings, err := manifest.Decode([]yamldoc.Document{doc}, p.decoding)
	if err != nil {
		return nil, err
	}
	var workloads []*renderedWorkload
	for _, object := range objects {
		if !object.IsWorkload() || p.chart.byName[name].File == nil {
			continue
		}
		s := &renderedWorkload{template: p.chart.byName[name], object: object}
		s.faults = slices.DeleteFunc(slices.Clone(findings), func(f result.Finding) bool {
			return f.Object != object.Ref()
		})
		if template, specPath, ok := object.Template(); ok {
			s.readMarks(&template.Spec)
			s.faults = append(s.faults, spills(object, specPath)...)
		}
		workloads = append(workloads, s)
	}
	return workloads, nil
}

func (s *renderedWorkload) readMarks(spec *corev1.PodSpec) {
	s.spec = spec
	s.marks[nodeSelector] = markersIn(fmt.Sprint(spec.NodeSelector))
	s.marks[tolerations] = markersIn(fmt.Sprint(spec.Tolerations))
	s.marks[affinity] = markersIn(spec.Affinity.String())
	for _, constraint := range spec.TopologySpreadConstraints {
		s.marks[spread] = append(s.marks[spread], markersIn(constraint.TopologyKey)...)
	}
	s.pins = slices.Concat(s.marks[nodeSelector], markersIn(requiredNodes(spec).String()))
}

// scheduling is the part of the pod that stays the same between renders of the same values.
func (s *renderedWorkload) scheduling() string {
	if s.spec == nil {
		return ""
	}
	return yamlText([]any{s.spec.NodeSelector, s.spec.Tolerations, s.spec.Affinity, s.spec.TopologySpreadConstraints})
}

func requiredNodes(spec *corev1.PodSpec) *corev1.NodeSelector {
	if spec.Affinity == nil || spec.Affinity.NodeAffinity == nil {
		return nil
	}
	return spec.Affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution
}

// find gives a pod as this trial rendered it. A name may hold a hash of the values, so the only one of its kind will
// do, or the only one whose name differs just in its last word.
func (t *trial) find(wanted *renderedWorkload) *renderedWorkload {
	var alike []*renderedWorkload
	for _, s := range t.workloads {
		if s.template != wanted.template || s.object.GetKind() != wanted.object.GetKind() {
			continue
		}
		if s.object.Ref() == wanted.object.Ref() && s.object.GetNamespace() == wanted.object.GetNamespace() {
			return s
		}
		alike = append(alike, s)
	}
	if len(alike) > 1 {
		alike = slices.DeleteFunc(alike, func(s *renderedWorkload) bool {
			return !differInHash(s.object.GetName(), wanted.object.GetName())
		})
	}
	if len(alike) == 1 {
		return alike[0]
	}
	return nil
}

func differInHash(a, b string) bool {
	stem := a[:strings.LastIndex(a, "-")+1]
	return stem != "" && len(a) == len(b) && strings.HasPrefix(b, stem)
}

// newFaults lists what is wrong with s and was not wrong before.
func (s *renderedWorkload) newFaults(before *renderedWorkload) []result.Finding {
	return slices.DeleteFunc(slices.Clone(s.faults), func(f result.Finding) bool {
		return slices.ContainsFunc(before.faults, func(old result.Finding) bool {
			return old.Rule == f.Rule && old.Path == f.Path
		})
	})
}

// cause is the part of a render's error that a user needs.
func cause(err error) (file string, line int, text string) {
	if bad, isInput := errors.AsType[*result.InputError](err); isInput {
		return bad.File, bad.Line, strings.TrimPrefix(bad.Message, "the chart does not render: ")
	}
	text, _, _ = strings.Cut(err.Error(), "\n")
	return "", 0, text
}

// cache computes each entry once, however many goroutines ask.
type cache[T any] struct{ entries sync.Map }

func (c *cache[T]) get(name string, compute func() (T, error)) (T, error) {
	entry, _ := c.entries.LoadOrStore(name, sync.OnceValues(compute))
	return entry.(func() (T, error))()
}

// each calls work for every item at once. The renders inside take turns for the cores.
func each[T, R any](items []T, work func(T) R) []R {
	results := make([]R, len(items))
	var running sync.WaitGroup
	for i, item := range items {
		running.Go(func() { results[i] = work(item) })
	}
	running.Wait()
	return results
}
