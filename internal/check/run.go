package check

import (
	"context"
	"errors"

	"github.com/podfit/podfit/internal/policy"
	"github.com/podfit/podfit/internal/render"
	"github.com/podfit/podfit/internal/result"
)

// RunOptions say how `podfit check` reads its paths.
type RunOptions struct {
	Render render.Options
}

// Run checks each chart and kustomization as a release of its own, and the plain files together as one.
// Bad input goes into the report, so that the rest is still checked.
func (c *Checker) Run(ctx context.Context, paths []string, opts RunOptions) (*result.Report, error) {
	report := &result.Report{}
	sources, err := render.Discover(paths)
	if err := recordBadInput(report, err); err != nil {
		return nil, err
	}
	for _, source := range sources {
		docs, renderErr := source.Render(ctx, opts.Render)
		examined, decodeErr := c.decode(docs, opts.Render)
		examined, ruleErr := c.evaluate(ctx, examined, policy.Input{})
		if err := recordBadInput(report, errors.Join(renderErr, decodeErr, ruleErr)); err != nil {
			return nil, err
		}
		report.Findings = append(report.Findings, examined.Findings...)
		for _, o := range examined.Objects {
			if o.IsWorkload() {
				report.Checked = append(report.Checked, result.Checked{Object: o.Ref(), Namespace: o.GetNamespace(), File: o.File})
			}
		}
	}
	report.Summary.Workloads = len(report.Checked)
	return report, nil
}

// recordBadInput moves the input errors of err into the report, and returns the others.
func recordBadInput(report *result.Report, err error) error {
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		var others []error
		for _, err := range joined.Unwrap() {
			others = append(others, recordBadInput(report, err))
		}
		return errors.Join(others...)
	}
	if bad, ok := errors.AsType[*result.InputError](err); ok {
		report.Errors = append(report.Errors, *bad)
		return nil
	}
	return err
}
