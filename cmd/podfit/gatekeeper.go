package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/podfit/podfit/internal/app/gatekeeper"
	"github.com/podfit/podfit/internal/model/result"
	"github.com/podfit/podfit/internal/report"
	"github.com/podfit/podfit/internal/util/phrase"
	"github.com/podfit/podfit/internal/util/progress"
)

func newGatekeeperCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "gatekeeper",
		Short: "Enforce the same rules at admission, with Gatekeeper",
	}
	cmd.AddCommand(newExportCommand(), newSyncCommand())
	return cmd
}

// bundleFlags say what `export` and `sync` hand to Gatekeeper.
type bundleFlags struct {
	rules   *checkerFlags
	options gatekeeper.Options
}

func addBundleFlags(cmd *cobra.Command) *bundleFlags {
	f := &bundleFlags{rules: addCheckerFlags(cmd)}
	flags := cmd.Flags()
	flags.StringVar((*string)(&f.options.Enforcement), "enforcement", string(gatekeeper.Deny),
		"the strictest `ACTION` that any rule gets: dryrun, warn or deny")
	flags.StringSliceVar(&f.options.ExcludedNamespaces, "exclude-namespace", nil,
		"also leave out `NAMESPACE`, which may begin or end with *; repeatable")
	flags.BoolVar(&f.options.IncludeSystemNamespaces, "include-system-namespaces", false,
		"apply the rules in kube-system, kube-public, kube-node-lease and gatekeeper-system too")
	return f
}

func (f *bundleFlags) build(ctx context.Context) (*gatekeeper.Bundle, error) {
	checker, err := f.rules.newChecker(ctx)
	if err != nil {
		return nil, err
	}
	return gatekeeper.Build(checker, f.options)
}

type exportFlags struct {
	*bundleFlags
	dir   string
	check bool
}

func newExportCommand() *cobra.Command {
	var f exportFlags
	cmd := &cobra.Command{
		Use:   "export --out DIR",
		Short: "Write the rules as ConstraintTemplates, Constraints and gator suites",
		Long: `Export writes a ConstraintTemplate and a Constraint for each enabled Rego rule, with the levels,
parameters, waivers and mappings of podfit.yaml. It replaces and removes only files that it wrote.`,
		Example: `  podfit gatekeeper export --out deploy/podfit --enforcement warn
  podfit gatekeeper export --out deploy/podfit --enforcement warn --check`,
		Args: cobra.NoArgs,
		RunE: f.export,
	}
	cmd.Flags().StringVar(&f.dir, "out", "", "write to the folder `DIR`")
	cmd.Flags().BoolVar(&f.check, "check", false, "write nothing, and exit 1 if the folder is out of date")
	f.bundleFlags = addBundleFlags(cmd)
	return cmd
}

func (f *exportFlags) export(cmd *cobra.Command, _ []string) error {
	if f.dir == "" {
		return result.BadInput("", 0, "name the folder to export to with --out")
	}
	bundle, err := f.build(cmd.Context())
	if err != nil {
		return err
	}
	files, err := bundle.Files()
	if err != nil {
		return err
	}
	out := &linePrinter{to: cmd.OutOrStdout()}
	if f.check {
		return f.compare(files, out)
	}
	changes, err := files.Write(f.dir)
	if err != nil {
		return err
	}
	for _, r := range bundle.Rules {
		out.entry(string(r.Action), r.ID)
	}
	out.skips(bundle)
	out.line("\nExported %s to %s: %s changed.",
		phrase.Count(len(bundle.Rules), "rule"), f.dir, phrase.Count(len(changes), "file"))
	return out.err
}

func (f *exportFlags) compare(files gatekeeper.Files, out *linePrinter) error {
	changes, err := files.Compare(f.dir)
	if err != nil {
		return err
	}
	if len(changes) == 0 {
		out.line("%s is up to date.", f.dir)
		return out.err
	}
	states := map[gatekeeper.Verb]string{
		gatekeeper.Create: "missing", gatekeeper.Update: "differs", gatekeeper.Remove: "left over",
	}
	for _, change := range changes {
		out.entry(states[change.Verb], change.Name)
	}
	out.line("\n%s is stale: run this command again without --check.", f.dir)
	if out.err != nil {
		return out.err
	}
	return exitStatus(1)
}

type syncFlags struct {
	*bundleFlags
	kubeconfig, context string
	dryRun, prune       bool
	timeout             time.Duration
}

func newSyncCommand() *cobra.Command {
	var f syncFlags
	cmd := &cobra.Command{
		Use:   "sync (--kubeconfig FILE | --context NAME)",
		Short: "Apply the rules to a cluster that runs Gatekeeper, and wait until they are enforced",
		Long: `Sync applies what export would write. It acts only on a cluster that --kubeconfig or --context names,
and changes or removes only objects that it applied itself.`,
		Example: `  podfit gatekeeper sync --context staging --dry-run
  podfit gatekeeper sync --context staging --prune`,
		Args: cobra.NoArgs,
		RunE: f.sync,
	}
	flags := cmd.Flags()
	flags.StringVar(&f.kubeconfig, "kubeconfig", "",
		"use the kubeconfig `FILE`, and its current context unless --context names another")
	flags.StringVar(&f.context, "context", "",
		"use the context `NAME`, from --kubeconfig or else from where kubectl looks")
	flags.BoolVar(&f.dryRun, "dry-run", false, "show the difference, and change nothing")
	flags.BoolVar(&f.prune, "prune", false, "remove what an earlier sync applied for rules that are now off or gone")
	flags.DurationVar(&f.timeout, "timeout", 5*time.Minute, "give up after `DURATION`")
	f.bundleFlags = addBundleFlags(cmd)
	return cmd
}

func (f *syncFlags) sync(cmd *cobra.Command, _ []string) error {
	if f.timeout <= 0 {
		return result.BadInput("", 0, "--timeout must be above zero")
	}
	cluster, err := gatekeeper.Connect(f.kubeconfig, f.context)
	if err != nil {
		return err
	}
	bundle, err := f.build(cmd.Context())
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(cmd.Context(), f.timeout)
	defer cancel()
	plan, err := cluster.Plan(ctx, bundle, f.prune)
	if err != nil {
		return fmt.Errorf("context %s: %w", cluster.Context, err)
	}
	out := &linePrinter{to: cmd.OutOrStdout()}
	out.line("Context %s, at %s\n", cluster.Context, cluster.Server)
	summary := fmt.Sprintf("Dry run: %s would change.", phrase.Count(len(plan.Changes()), "object"))
	if f.dryRun {
		out.differences(plan.Changes())
	} else {
		done := func(change gatekeeper.Change) { out.entry(string(change.Verb)+"d", change.Name) }
		if err := plan.Apply(ctx, progress.New(cmd.ErrOrStderr()), done); err != nil {
			return errors.Join(err, errors.New("the sync is unfinished; the next one goes on from here"))
		}
		summary = fmt.Sprintf("Gatekeeper has taken up %s: %s changed.",
			phrase.Count(len(bundle.Rules), "rule"), phrase.Count(len(plan.Changes()), "object"))
	}
	out.remarks(plan)
	out.skips(bundle)
	out.line("\n%s", summary)
	return out.err
}

// linePrinter prints what a Gatekeeper command did, and keeps the first error in doing so.
type linePrinter struct {
	to  io.Writer
	err error
}

func (t *linePrinter) line(format string, args ...any) {
	if t.err == nil {
		_, t.err = fmt.Fprintln(t.to, report.Plain(fmt.Sprintf(format, args...)))
	}
}

func (t *linePrinter) entry(state, what string) { t.line("%-10s  %s", state, what) }

func (t *linePrinter) skips(bundle *gatekeeper.Bundle) {
	for _, skip := range bundle.Skipped {
		t.entry("skipped", skip.What+": "+skip.Reason)
	}
}

func (t *linePrinter) differences(changes []gatekeeper.Change) {
	for _, change := range changes {
		t.entry(string(change.Verb), change.Name)
		for line := range strings.Lines(change.Diff) {
			t.line("    %s", strings.TrimSuffix(line, "\n"))
		}
	}
}

func (t *linePrinter) remarks(plan *gatekeeper.Plan) {
	for _, name := range plan.Leftovers {
		t.entry("left over", name+": --prune removes it")
	}
	for _, name := range plan.Kept {
		t.entry("kept", name+": it has constraints that podfit did not apply")
	}
	if len(plan.Unserved) > 0 {
		t.entry("not synced",
			strings.Join(plan.Unserved, ", ")+": the cluster has no such kind; sync again once it has")
	}
}
