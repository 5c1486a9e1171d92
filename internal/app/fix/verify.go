package fix

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/podfit/podfit/internal/app/check"
	"github.com/podfit/podfit/internal/model/result"
	"github.com/podfit/podfit/internal/model/yamldoc"
	"github.com/podfit/podfit/internal/source"
	"github.com/podfit/podfit/internal/source/helm"
)

// state is the chart with some edits, and what it renders to.
type state struct {
	// texts are the edited files.
	texts  map[string]string
	source source.Source
	// rendered is the default render, or if the chart needs values, that under the user's or a ci file's.
	rendered  []yamldoc.Document
	renderErr error
	report    *result.Report
}

// findingID stays the same when an edit moves a finding's line.
type findingID struct {
	result.FindingKey
	file string
}

func idOf(f result.Finding) findingID { return findingID{f.Key().WithoutIndexes(), f.ObjectFile()} }

// faults are the errors and warnings that no waiver accepts.
func (s *state) faults() []result.Finding {
	return slices.DeleteFunc(slices.Clone(s.report.Findings), func(f result.Finding) bool {
		return !f.Fails(result.Warning)
	})
}

// has reports whether the state has the finding, or a graver one in its place.
func (s *state) has(f result.Finding) bool {
	return slices.ContainsFunc(s.report.Findings, func(own result.Finding) bool {
		return idOf(own) == idOf(f) && own.Severity.AtLeast(f.Severity)
	})
}

func (s *state) pods() (pods []result.ProbedPod) {
	for _, table := range s.report.Probes {
		pods = append(pods, table.Pods...)
	}
	return pods
}

func (x *fixer) render(ctx context.Context, texts map[string]string) (*state, error) {
	s := &state{texts: texts, source: x.source}
	if len(texts) > 0 {
		s.source.Chart = x.source.Chart.Edited(texts)
	}
	defaults := x.source.Options
	defaults.Values = nil
	candidates := []helm.Options{defaults, x.source.Options}
	for _, file := range x.source.Chart.CIValuesFiles() {
		defaults.ValuesFiles = []string{file}
		candidates = append(candidates, defaults)
	}
	for _, opts := range candidates {
		if s.rendered, s.renderErr = s.source.Chart.Render(ctx, opts); !result.IsBadInput(s.renderErr) {
			return s, s.renderErr
		}
	}
	return s, nil
}

func (x *fixer) check(ctx context.Context, s *state) (err error) {
	s.report, err = x.checker.RunChart(ctx, s.source, x.opts)
	return err
}

// refusal says why an edit is not offered.
type refusal string

func (r refusal) Error() string { return string(r) }

func refuse(format string, args ...any) error { return refusal(fmt.Sprintf(format, args...)) }

// verify renders and checks the chart with the options. The last of them are those of the repairs.
func (p *pass) verify(ctx context.Context, options []option, repairs []repair) (*state, error) {
	texts, err := p.disk.apply(p.base.texts, options)
	if err != nil {
		return nil, err
	}
	next, err := p.render(ctx, texts)
	if err != nil {
		return nil, err
	}
	if next.renderErr != nil && p.now.renderErr == nil {
		return nil, refuse("the chart then does not render: %v", next.renderErr)
	}
	if err := sameRender(p.now.rendered, next.rendered, options[len(options)-len(repairs):]); err != nil {
		return nil, err
	}
	if err := p.check(ctx, next); err != nil {
		return nil, err
	}
	return next, judge(p.now, next, repairs)
}

// judge accepts a state that has lost the findings of the repairs, and not by being checked less.
func judge(before, after *state, repairs []repair) error {
	if faults := after.report.Errors; len(faults) > len(before.report.Errors) {
		return refuse("the chart then does not render: %s", last(faults).Message)
	}
	for _, skip := range after.report.Skipped {
		if !slices.ContainsFunc(before.report.Skipped, func(old result.Skip) bool { return old.What == skip.What }) {
			return refuse("%s is then skipped: %s", skip.What, skip.Reason)
		}
	}
	if len(after.pods()) < len(before.pods()) {
		return refuse("a workload is then gone")
	}
	for _, f := range after.faults() {
		if !before.has(f) {
			return refuse("it brings a new finding, %s on %s: %s", f.Rule, f.Object, f.Message)
		}
	}
	for _, r := range repairs {
		left := 0
		for _, f := range r.findings {
			if f.Severity = result.Warning; after.has(f) || !before.has(f) {
				left++
			}
		}
		if left == len(r.findings) {
			return refuse("the finding stays")
		}
	}
	return nil
}

// sameRender allows only the differences that the options announce.
func sameRender(before, after []yamldoc.Document, options []option) error {
	if len(before) != len(after) {
		return refuse("it changes the number of objects in the default render")
	}
	for i, old := range before {
		if string(old.YAML) == string(after[i].YAML) {
			continue
		}
		var was, is map[string]any
		if yaml.Unmarshal(old.YAML, &was) != nil || yaml.Unmarshal(after[i].YAML, &is) != nil {
			return refuse("it changes the default render of %s", old.File)
		}
		metadata, _ := was["metadata"].(map[string]any)
		name, _ := metadata["name"].(string)
		if name == "" {
			name, _ = metadata["generateName"].(string)
		}
		object := fmt.Sprintf("%v/%s", was["kind"], name)
		follows := slices.ContainsFunc(options, func(o option) bool { return slices.Contains(o.followers, object) })
		moved := slices.ContainsFunc(options, func(o option) bool { return o.moves }) &&
			slices.Equal(words(old.YAML), words(after[i].YAML))
		if !moved && !sameTree(was, is, follows) {
			return refuse("it changes the default render of %s", object)
		}
	}
	return nil
}

func words(text []byte) []string { return slices.Sorted(strings.FieldsSeq(string(text))) }

// sameTree takes an empty scheduling field for a missing one. If follows is set, those fields may be anything.
func sameTree(a, b any, follows bool) bool {
	var strip func(tree any)
	strip = func(tree any) {
		table, _ := tree.(map[string]any)
		for key, value := range table {
			if text := fmt.Sprint; slices.Contains(check.SteeredFields, key) &&
				(follows || value == nil || text(value) == "map[]" || text(value) == "[]") {
				delete(table, key)
			} else {
				strip(value)
			}
		}
	}
	strip(a)
	strip(b)
	return reflect.DeepEqual(a, b)
}
