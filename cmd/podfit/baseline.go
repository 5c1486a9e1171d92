package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/podfit/podfit/internal/lint/baseline"
	"github.com/podfit/podfit/internal/model/result"
	"github.com/podfit/podfit/internal/report"
)

// baselineFlags read a baseline, or write one.
type baselineFlags struct {
	readFrom, writeTo string
	written           destination
	accepted          *baseline.Baseline
}

// addBaselineFlags adds --baseline and --write-baseline, which validate and finish then act on.
func (o *output) addBaselineFlags(cmd *cobra.Command) {
	cmd.Flags().StringVar(&o.baseline.readFrom, "baseline", "",
		"accept the findings that `FILE` records, and fail only on new ones")
	cmd.Flags().StringVar(&o.baseline.writeTo, "write-baseline", "",
		"record today's findings in `FILE`, and accept them")
}

func (b *baselineFlags) validate() (err error) {
	if b.readFrom != "" && b.writeTo != "" {
		return result.BadInput("", 0, "give --baseline to use a baseline, or --write-baseline to record one, not both")
	}
	if b.readFrom != "" {
		b.accepted, err = baseline.Read(b.readFrom)
		return err
	}
	if b.writeTo != "" {
		if b.written, err = newDestination("--write-baseline", report.Format{}, b.writeTo); err != nil {
			return result.BadInput("", 0, "--write-baseline: %v", err)
		}
	}
	return nil
}

// apply marks the accepted findings of a finished report, after recording them if that was asked.
func (b *baselineFlags) apply(cmd *cobra.Command, r *result.Report) error {
	switch {
	case b.writeTo == "":
	case len(r.Errors) > 0 || r.NothingChecked():
		printError(cmd.ErrOrStderr(), b.writeTo+" was not written, because the check is incomplete")
	default:
		b.accepted = baseline.New(b.writeTo, r.Findings)
		write := func() error { return b.accepted.Write(b.writeTo) }
		if err := writeOrGiveUp(cmd.Context(), b.writeTo, write); err != nil {
			return fmt.Errorf("the baseline: %w", err)
		}
	}
	if b.accepted != nil {
		b.accepted.Apply(r.Findings)
	}
	return nil
}
