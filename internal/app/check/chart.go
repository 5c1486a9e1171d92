package check

import (
	"context"
	"errors"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/podfit/podfit/internal/model/result"
	"github.com/podfit/podfit/internal/model/yamldoc"
	"github.com/podfit/podfit/internal/source/render"
)

// variant is a chart under one set of values.
type variant struct {
	// valuesFile is one of the chart's ci files, or "" for the defaults and the user's values.
	valuesFile string
	options    render.Options
	Examined
	rendered bool
	err      error
}

// chart checks a chart under the user's values, or else under its defaults and each of its ci files.
func (r *run) chart(ctx context.Context, path string) error {
	chart, err := render.OpenChart(ctx, path, r.Render)
	if err != nil {
		return err
	}
	variants := []*variant{{options: r.Render}}
	if r.useCI {
		for _, file := range chart.CIValuesFiles() {
			v := &variant{valuesFile: file, options: r.Render}
			v.options.ValuesFiles = []string{file}
			variants = append(variants, v)
		}
	}
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for _, v := range variants {
		group.Go(func() error {
			r.examineVariant(ctx, chart, v)
			return ctx.Err()
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	r.add(combine(variants))
	return errors.Join(r.variantErrors(chart, variants), r.probe(ctx, chart, variants))
}

func (r *run) examineVariant(ctx context.Context, chart *render.Chart, v *variant) {
	var docs []yamldoc.Document
	if docs, v.err = chart.Render(ctx, v.options); v.err == nil {
		v.rendered = true
		v.Examined, v.err = r.examine(ctx, docs)
	}
}

// combine keeps each object and finding from the first variant that has it.
func combine(variants []*variant) Examined {
	type fault struct {
		result.Checked
		rule, path string
	}
	var all Examined
	objects, faults := map[result.Checked]*variant{}, map[fault]*variant{}
	for _, v := range variants {
		all.unjudged = append(all.unjudged, v.unjudged...)
		for _, o := range v.Objects {
			if isFirst(objects, identify(o), v) {
				all.Objects = append(all.Objects, o)
			}
		}
		for _, f := range v.Findings {
			if isFirst(faults, fault{subject(f), f.Rule, f.Path}, v) {
				f.ValuesFile = v.valuesFile
				all.Findings = append(all.Findings, f)
			}
		}
	}
	skips := map[string]*variant{}
	for _, v := range variants {
		for _, skip := range v.Skipped {
			if !isFirst(skips, skip.What, v) {
				continue
			}
			if v.valuesFile != "" {
				skip.What += ", with " + v.valuesFile
			}
			all.Skipped = append(all.Skipped, skip)
		}
	}
	return all
}

// isFirst reports whether no earlier variant had the key.
func isFirst[K comparable](owners map[K]*variant, key K, v *variant) bool {
	if owners[key] == nil {
		owners[key] = v
	}
	return owners[key] == v
}

// variantErrors returns what went wrong, each fault once. A chart may turn down its defaults or a ci file on purpose,
// wanting a secret or a cluster: if it takes some other variant, that one is only skipped.
func (r *run) variantErrors(chart *render.Chart, variants []*variant) error {
	someRendered := slices.ContainsFunc(variants, func(v *variant) bool { return v.rendered })
	var errs []error
	seen := map[string]bool{}
	for _, v := range variants {
		for _, fault := range result.InputErrors(v.RuleErr) {
			if !seen[fault.Error()] {
				seen[fault.Error()] = true
				errs = append(errs, v.named(&fault))
			}
		}
		bad, isBadInput := errors.AsType[*result.InputError](v.err)
		switch {
		case v.err == nil:
		case someRendered && render.Declined(v.err) && v.valuesFile == "":
			r.skip(chart.Path+" with its default values", v.err.Error())
		case someRendered && render.Declined(v.err):
			r.skip(chart.Path+" with "+v.valuesFile, v.err.Error())
		case seen[v.err.Error()]:
		case isBadInput && v.valuesFile != "" && bad.File != v.valuesFile:
			seen[v.err.Error()] = true
			errs = append(errs, v.named(bad))
		default:
			seen[v.err.Error()] = true
			errs = append(errs, v.err)
		}
	}
	return errors.Join(errs...)
}

// named says under which ci file a fault was met.
func (v *variant) named(bad *result.InputError) error {
	if v.valuesFile == "" {
		return bad
	}
	return result.BadInput(bad.File, bad.Line, "with %s: %s", v.valuesFile, bad.Message)
}
