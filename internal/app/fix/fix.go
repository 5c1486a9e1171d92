// Package fix is the pipeline behind `podfit fix`. It proposes edits to a chart, renders each, and keeps those that
// remove a finding and do no harm.
package fix

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/podfit/podfit/internal/app/check"
	"github.com/podfit/podfit/internal/model/result"
	"github.com/podfit/podfit/internal/source"
	"github.com/podfit/podfit/internal/source/helm"
	"github.com/podfit/podfit/internal/util/atomicfile"
	"github.com/podfit/podfit/internal/util/phrase"
)

// Result is what can be repaired in a chart. No file has been written.
type Result struct {
	// Files are the edits, in order of path.
	Files []atomicfile.Change
	// Repaired and Left are the errors and warnings that the edits remove, and those that remain.
	Repaired []result.Finding
	Left     []Left
	Skipped  []result.Skip
}

// Left is a finding that remains.
type Left struct {
	result.Finding
	Reason string
}

// repair is the ways to remove some findings, the best first.
type repair struct {
	findings []result.Finding
	options  []option
	// isGuess marks a repair that may concern only some of its findings. It is tried alone.
	isGuess bool
}

// option is one way to make a repair.
type option struct {
	edits []edit
	keys  []newKey
	// followers are the objects whose scheduling fields may change, as they now read a key that steers other pods.
	followers []string
	// moves is set if it only moves text, which may change the default render in that way.
	moves bool
}

// fixer is one `podfit fix`.
type fixer struct {
	checker *check.Checker
	opts    check.RunOptions
	source  source.Source
	disk    *disk
	reasons map[findingID]string
}

// maxPasses bounds how often the chart is planned anew, since one repair may uncover the next fault.
const maxPasses = 3

// Run finds the edits for the chart in a folder.
func Run(ctx context.Context, checker *check.Checker, dir string, opts check.RunOptions) (*Result, error) {
	defer opts.Progress.Clear()
	if !helm.IsChartDir(dir) {
		return nil, result.BadInput(dir, 0, "not a chart's folder, which is all that fix edits")
	}
	values, err := opts.Render.ReadValues()
	if err != nil {
		return nil, err
	}
	x := &fixer{checker: checker, opts: opts, disk: newDisk(dir), reasons: map[findingID]string{}}
	if x.source, err = (source.Source{Kind: source.HelmChart, Path: dir, Options: values}).Open(ctx); err != nil {
		return nil, err
	}
	first, err := x.render(ctx, nil)
	if err == nil {
		err = x.check(ctx, first)
	}
	if err != nil {
		return nil, err
	}
	if first.report.NothingChecked() || first.renderErr != nil && len(first.report.Errors) > 0 {
		var errs []error
		for _, bad := range first.report.Errors {
			errs = append(errs, &bad)
		}
		return nil, cmp.Or(errors.Join(errs...), result.BadInput(dir, 0, "%s", first.report.WhyNothingChecked()))
	}
	now := first
	for range maxPasses {
		repairs, err := x.plan(ctx, now)
		if err != nil {
			return nil, err
		}
		p := &pass{fixer: x, base: now, now: now}
		if err := p.run(ctx, repairs); err != nil {
			return nil, err
		}
		if p.now == now {
			break
		}
		now = p.now
	}
	return x.result(first, now), nil
}

func (x *fixer) result(first, last *state) *Result {
	r := &Result{Files: x.disk.changes(last.texts), Skipped: last.report.Skipped}
	for _, bad := range last.report.Errors { // a ci file that does not render
		r.Skipped = append(r.Skipped, result.Skip{What: bad.File, Reason: bad.Message})
	}
	for _, f := range first.faults() {
		if !last.has(f) {
			r.Repaired = append(r.Repaired, f)
		}
	}
	for _, f := range last.faults() {
		reason := x.reasons[idOf(f)]
		if reason == "" {
			reason = "fix has no edit for it"
		}
		r.Left = append(r.Left, Left{f, reason})
	}
	return r
}

// pass tries repairs whose edits all count the lines of one state.
type pass struct {
	*fixer
	base, now *state
	kept      []option
}

func (p *pass) run(ctx context.Context, repairs []repair) error {
	guesses := slices.DeleteFunc(slices.Clone(repairs), func(r repair) bool { return !r.isGuess })
	for _, r := range guesses {
		if err := p.try(ctx, []repair{r}); err != nil {
			return err
		}
	}
	if p.now != p.base { // a field that was in the wrong place is no longer missing
		return nil
	}
	return p.try(ctx, slices.DeleteFunc(repairs, func(r repair) bool { return r.isGuess }))
}

// try keeps the best options of all the repairs if they hold together, and otherwise tries each half.
func (p *pass) try(ctx context.Context, repairs []repair) error {
	repairs = slices.DeleteFunc(slices.Clone(repairs), func(r repair) bool {
		return len(r.options) == 0 || !slices.ContainsFunc(r.findings, p.now.has)
	})
	if len(repairs) == 0 {
		return nil
	}
	p.opts.Progress.Set("trying " + phrase.Count(len(repairs), "edit"))
	options := slices.Clone(p.kept)
	for _, r := range repairs {
		options = append(options, r.options[0])
	}
	next, err := p.verify(ctx, options, repairs)
	why, isRefused := errors.AsType[refusal](err)
	switch {
	case err == nil:
		p.now, p.kept = next, options
		return nil
	case !isRefused:
		return err
	case len(repairs) == 1:
		p.explain(repairs[0].findings, "the edit was tried, but "+string(why))
		repairs[0].options = repairs[0].options[1:]
		return p.try(ctx, repairs)
	}
	if err := p.try(ctx, repairs[:len(repairs)/2]); err != nil {
		return err
	}
	return p.try(ctx, repairs[len(repairs)/2:])
}

// explain keeps the first reason for each finding, which is that of the best option.
func (x *fixer) explain(findings []result.Finding, reason string) {
	for _, f := range findings {
		if x.reasons[idOf(f)] == "" {
			x.reasons[idOf(f)] = reason
		}
	}
}
