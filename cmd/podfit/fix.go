package main

import (
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/podfit/podfit/internal/app/check"
	"github.com/podfit/podfit/internal/app/fix"
	"github.com/podfit/podfit/internal/model/result"
	"github.com/podfit/podfit/internal/report"
	"github.com/podfit/podfit/internal/util/atomicfile"
	"github.com/podfit/podfit/internal/util/phrase"
	"github.com/podfit/podfit/internal/util/progress"
)

func newFixCommand() *cobra.Command {
	var f fixFlags
	cmd := &cobra.Command{
		Use:   "fix CHART",
		Short: "Add a chart's missing scheduling fields, and correct their indentation",
		Long: `Fix prints a patch for the chart's folder, which git apply takes from the working folder.
It offers an edit only after rendering it: the finding is gone, no new one appears, and the default
render is the same, except that a pod may now follow a key that already steers the chart's other pods.

It exits 1 if there is a patch. With --write it exits 1 only if an error remains.`,
		Example: `  podfit fix ./chart | git apply
  podfit fix ./chart --write`,
		Args: cobra.ExactArgs(1),
		RunE: f.fix,
	}
	addRenderFlags(cmd, &f.run.Render)
	f.rules = addCheckerFlags(cmd)
	cmd.Flags().BoolVar(&f.write, "write", false, "edit the files, all or none, instead of printing a patch")
	return cmd
}

type fixFlags struct {
	run   check.RunOptions
	rules *checkerFlags
	write bool
}

func (f *fixFlags) fix(cmd *cobra.Command, args []string) error {
	checker, err := f.rules.newChecker(cmd.Context())
	if err != nil {
		return err
	}
	f.run.Render.Stdin, f.run.Progress = cmd.InOrStdin(), progress.New(cmd.ErrOrStderr())
	found, err := fix.Run(cmd.Context(), checker, args[0], f.run)
	if err != nil {
		return err
	}
	failed := len(found.Files) > 0
	if f.write {
		err = atomicfile.WriteAll(found.Files)
		failed = slices.ContainsFunc(found.Left, func(left fix.Left) bool { return left.Fails(result.Error) })
	} else {
		err = found.WritePatch(cmd.OutOrStdout())
	}
	if err != nil {
		return err
	}
	f.summarize(cmd.ErrOrStderr(), found)
	if inside, err := filepath.Rel(result.RealPath("."), result.RealPath(args[0])); failed && !f.write &&
		(err != nil || !filepath.IsLocal(inside)) {
		printError(cmd.ErrOrStderr(),
			"the chart is outside the working folder, where git apply does not write: use --write")
	}
	if failed {
		return exitStatus(result.ExitFailed)
	}
	return nil
}

// summarize writes to standard error, so that standard output is the patch alone.
func (f *fixFlags) summarize(w io.Writer, found *fix.Result) {
	say := func(format string, args ...any) {
		_, _ = fmt.Fprintln(w, report.Plain(fmt.Sprintf(format, args...))) // There is nowhere to report a failure.
	}
	name := func(f result.Finding) string { return strings.TrimSpace(f.Rule + " " + f.Object + " " + f.Path) }
	verb := "the patch repairs"
	if f.write {
		verb = "repaired"
	}
	for _, repaired := range found.Repaired {
		say("%s: %s", verb, name(repaired))
	}
	for _, left := range found.Left {
		say("not repaired: %s %s in %s\n  %s", left.Severity, name(left.Finding), left.File, left.Reason)
	}
	for _, skip := range found.Skipped {
		say("not checked: %s: %s", skip.What, skip.Reason)
	}
	say("%s %s in %s; %d left", verb, phrase.Count(len(found.Repaired), "finding"),
		phrase.Count(len(found.Files), "file"), len(found.Left))
}
