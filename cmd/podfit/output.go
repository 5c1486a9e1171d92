package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/podfit/podfit/internal/app/overwrite"
	"github.com/podfit/podfit/internal/model/result"
	"github.com/podfit/podfit/internal/model/rule"
	"github.com/podfit/podfit/internal/report"
	"github.com/podfit/podfit/internal/util/atomicfile"
	"github.com/podfit/podfit/internal/util/progress"
)

// output is the flags that say where a report goes and what fails the run.
type output struct {
	// rules describe the findings in formats that carry such metadata. A command sets them before finish.
	rules []rule.Rule

	specs    []string
	level    string
	verbose  bool
	baseline baselineFlags

	destinations []destination
	failOn       result.Severity
}

// destination is one -o, or with no format the baseline to be written. An empty file is standard output.
type destination struct {
	format report.Format
	file   string
	// flag is the flag as the user wrote it.
	flag string
}

func newDestination(flag string, format report.Format, file string) (destination, error) {
	if file == "" {
		return destination{format, "", flag}, nil
	}
	if fd, isDescriptor := atomicfile.Descriptor(file); isDescriptor && fd == 1 {
		return destination{format, "", flag}, nil
	}
	return destination{format, file, flag}, atomicfile.Check(file)
}

// outputs are the reports, and the baseline if one is written.
func (o *output) outputs() []destination {
	if o.baseline.writeTo == "" {
		return o.destinations
	}
	return append([]destination{o.baseline.written}, o.destinations...)
}

func addOutputFlags(cmd *cobra.Command) *output {
	out := &output{}
	flags := cmd.Flags()
	flags.StringArrayVarP(&out.specs, "output", "o", nil,
		"report as `FORMAT` or FORMAT=FILE; repeatable ("+strings.Join(formatNames(), ", ")+")")
	flags.StringVar(&out.level, "fail-on", string(result.Error),
		"lowest `LEVEL` of finding that fails the run (error, warning, info)")
	flags.BoolVarP(&out.verbose, "verbose", "v", false,
		"also show info, accepted findings and the detail of passed cases")
	completeWith(cmd, "output", formatNames()...)
	completeWith(cmd, "fail-on", string(result.Error), string(result.Warning), string(result.Info))
	return out
}

// completeWith has the shell offer choices for a flag of cmd.
func completeWith(cmd *cobra.Command, flag string, choices ...string) {
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc(flag,
		cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp)))
}

func formatNames() []string {
	var names []string
	for _, format := range report.Formats() {
		names = append(names, format.Name)
	}
	return names
}

// validate refuses bad flags before any work is done.
func (o *output) validate() error {
	var err error
	if o.failOn, err = result.ParseSeverity(o.level); err != nil {
		return result.BadInput("", 0, "--fail-on: %v", err)
	}
	if err := o.baseline.validate(); err != nil {
		return err
	}
	o.destinations = []destination{}
	for _, spec := range o.specs {
		if err := o.addDestination(spec); err != nil {
			return result.BadInput("", 0, "-o %s: %v", spec, err)
		}
	}
	if !slices.ContainsFunc(o.outputs(), func(d destination) bool { return d.file == "" }) {
		o.destinations = append(o.destinations, destination{format: report.Formats()[0]})
	}
	return nil
}

func (o *output) addDestination(spec string) error {
	name, file, hasFile := strings.Cut(spec, "=")
	i := slices.Index(formatNames(), name)
	switch {
	case i < 0:
		return fmt.Errorf("unknown format %q: use %s", name, strings.Join(formatNames(), ", "))
	case hasFile && file == "":
		return errors.New("no file follows the =")
	case file == "-":
		file = ""
	}
	added, err := newDestination("-o "+spec, report.Formats()[i], file)
	if err != nil {
		return err
	}
	for _, earlier := range o.outputs() {
		if err := earlier.clash(added); err != nil {
			return err
		}
	}
	o.destinations = append(o.destinations, added)
	return nil
}

// clash says why two outputs cannot both be written. Text and annotations are lines of a log, so they can share one.
func (d destination) clash(other destination) error {
	isLog := func(d destination) bool { return d.format.Name == "text" || d.format.Name == "github" }
	what := "the " + d.format.Name + " report"
	if d.format.Write == nil {
		what = "the baseline"
	}
	switch {
	case d.file != "" && other.file != "" && atomicfile.Same(d.file, other.file):
		return fmt.Errorf("%s already goes to %s", what, d.file)
	case d.file != "" || other.file != "", isLog(d) && isLog(other) && d.format.Name != other.format.Name:
		return nil
	}
	return fmt.Errorf("%s already goes to standard output: use %s=FILE", what, other.format.Name)
}

// protect refuses an output that would replace one of the inputs.
func (o *output) protect(inputs func() []string) error {
	withBaseline := func() []string { return append(inputs(), o.baseline.readFrom) }
	for _, d := range o.outputs() {
		if input := overwrite.Input(d.file, d.format.Write == nil, withBaseline); input != "" {
			return result.BadInput("", 0, "%s would overwrite %s, which this run reads", d.flag, input)
		}
	}
	return nil
}

// finish writes the report everywhere it was asked for, and ends the command with the report's status.
func (o *output) finish(cmd *cobra.Command, r *result.Report) error {
	// The report of an interrupted run would pass off a part as the whole.
	if err := cmd.Context().Err(); err != nil {
		return err
	}
	if o.destinations == nil {
		if err := o.validate(); err != nil {
			return err
		}
	}
	// The baseline takes the findings in their final order, and changes the totals.
	r.Finish(o.failOn)
	failures := []error{o.baseline.apply(cmd, r)}
	r.Finish(o.failOn)
	for _, d := range o.destinations {
		if err := o.write(cmd, d, r); err != nil {
			failures = append(failures, fmt.Errorf("the %s report: %w", d.format.Name, err))
		}
	}
	explainStatus(cmd.ErrOrStderr(), r)
	if err := errors.Join(failures...); err != nil {
		return err
	}
	if status := r.ExitStatus(o.failOn); status != result.ExitClean {
		return exitStatus(status)
	}
	return nil
}

func (o *output) write(cmd *cobra.Command, d destination, r *result.Report) error {
	stdout := cmd.OutOrStdout()
	opts := report.Options{
		Text: report.TextOptions{Verbose: o.verbose}, FailOn: o.failOn, Rules: o.rules,
		Version: ownVersion(buildInfo()),
		Root:    os.Getenv("GITHUB_WORKSPACE"),
	}
	if d.file == "" {
		opts.Text.Color, opts.Text.Width = wantsColor(stdout), progress.Width(stdout)
		return d.format.Write(stdout, r, opts)
	}
	var whole bytes.Buffer
	if err := d.format.Write(&whole, r, opts); err != nil {
		return err
	}
	return writeOrGiveUp(cmd.Context(), d.file, func() error { return atomicfile.Write(d.file, whole.Bytes()) })
}

// writeOrGiveUp gives up on a pipe, which may wait for its reader without end.
func writeOrGiveUp(ctx context.Context, file string, write func() error) error {
	if info, err := os.Stat(file); err != nil || info.Mode()&os.ModeNamedPipe == 0 {
		return write()
	}
	done := make(chan error, 1)
	go func() { done <- write() }()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// explainStatus gives the cause of a status above 1 on the error stream, where it is seen whatever the format.
func explainStatus(stderr io.Writer, r *result.Report) {
	for _, unreadable := range r.Errors {
		printError(stderr, unreadable.Error())
	}
	for _, c := range r.Cases {
		if c.Status == result.Errored {
			cause, _, _ := strings.Cut(c.Reason, "\n")
			printError(stderr, fmt.Sprintf("%s: %s: errored: %s", c.Suite, c.Title(), cause))
		}
		for _, guarantee := range c.Unproven {
			printError(stderr, fmt.Sprintf("%s: %s: %s", c.Suite, c.Title(), guarantee))
		}
	}
	if r.NothingChecked() && len(r.Errors) == 0 {
		printError(stderr, r.WhyNothingChecked())
	}
}

func wantsColor(w io.Writer) bool { return os.Getenv("NO_COLOR") == "" && progress.Terminal(w) }
