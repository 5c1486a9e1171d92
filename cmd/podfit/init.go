package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/podfit/podfit/internal/app/provider"

	"github.com/spf13/cobra"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"

	"github.com/podfit/podfit/internal/app/check"
	"github.com/podfit/podfit/internal/app/runner"
	"github.com/podfit/podfit/internal/app/scaffold"
	"github.com/podfit/podfit/internal/lint/probe"
	"github.com/podfit/podfit/internal/model/manifest"
	"github.com/podfit/podfit/internal/model/result"
	"github.com/podfit/podfit/internal/model/suite"
	"github.com/podfit/podfit/internal/model/yamldoc"
	"github.com/podfit/podfit/internal/source/render"
	"github.com/podfit/podfit/internal/util/atomicfile"
	"github.com/podfit/podfit/internal/util/progress"
)

type initFlags struct {
	render render.Options
	file   string
	rules  *checkerFlags
}

func newInitCommand() *cobra.Command {
	var f initFlags
	cmd := &cobra.Command{
		Use:   "init PATH",
		Short: "Write a first suite for a chart, a kustomization or manifests",
		Long: `Init writes a short suite, and runs it on the embedded cluster to see that it passes. What fails today stays in
the file as a comment. For a chart it adds a case that sends every pod to a dedicated pool, with the keys that the
probe finds. It never overwrites a file.`,
		Example: "  podfit init ./chart\n  podfit init ./chart -f production.yaml --out tests/production.suite.yaml",
		Args:    cobra.ExactArgs(1),
		RunE:    f.initSuite,
	}
	flags := cmd.Flags()
	flags.StringVar(&f.file, "out", "", "write the suite to `FILE` (default NAME.suite.yaml, in the working folder)")
	flags.StringSliceVarP(&f.render.ValuesFiles, "values", "f", nil, "have the suite read chart values from `FILE`; repeatable")
	flags.StringArrayVar(&f.render.Set, "set", nil, "write chart values into the suite, as `KEY=VALUE`[,KEY=VALUE]; repeatable")
	addTextValueFlags(cmd, &f.render)
	flags.StringVarP(&f.render.Namespace, "namespace", "n", "", "`NAMESPACE` of the release, and of objects that name none (default \"default\")")
	flags.StringVar(&f.render.ReleaseName, "release-name", "", "`NAME` of the release (default \"rel\")")
	f.rules = addCheckerFlags(cmd)
	return cmd
}

func (f *initFlags) initSuite(cmd *cobra.Command, args []string) error {
	ctx, path := cmd.Context(), args[0]
	if path == yamldoc.StdinPath || slices.Contains(f.render.ValuePaths(), yamldoc.StdinPath) {
		return result.BadInput("", 0, "a suite cannot read standard input: name a file")
	}
	render.Anticipate(args)
	name := suiteName(path)
	f.file = cmp.Or(f.file, name+".suite.yaml")
	if _, err := os.Lstat(f.file); err == nil {
		return result.BadInput(f.file, 0, "it exists already, and init never overwrites: name another file with --out")
	}
	if err := atomicfile.Check(f.file); err != nil {
		return result.BadInput("", 0, "--out: %v", err)
	}
	checker, err := f.rules.newChecker(ctx)
	if err != nil {
		return err
	}
	line := progress.New(cmd.ErrOrStderr())
	defer line.Clear()
	input, err := f.read(ctx, checker, path, line)
	if err != nil {
		return err
	}
	input.Name = name
	draft := scaffold.New(input)
	if err := rehearse(ctx, checker, draft, line); err != nil {
		return err
	}
	text, err := draft.YAML(filepath.Dir(f.file))
	if err != nil {
		return err
	}
	if err := atomicfile.Create(f.file, text); err != nil {
		return err
	}
	line.Clear()
	_, err = fmt.Fprintf(cmd.OutOrStdout(), "Wrote %[1]s, which passes. Run it with: podfit test %[1]s\n", f.file)
	return err
}

// suiteName is the chart's name, or else that of the file or folder.
func suiteName(path string) string {
	if chart, err := chartutil.LoadChartfile(filepath.Join(path, chartutil.ChartfileName)); err == nil && chart.Name != "" {
		return filepath.Base(chart.Name)
	}
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	name, _, _ := strings.Cut(filepath.Base(path), ":")
	for _, extension := range []string{".yaml", ".yml", ".json", ".tgz", ".tar.gz"} {
		name = strings.TrimSuffix(name, extension)
	}
	if isFile := name != filepath.Base(path); isFile && (name == "Chart" || name == "kustomization") {
		return suiteName(filepath.Dir(path))
	}
	return cmp.Or(strings.Trim(name, `./\`), "podfit")
}

func (f *initFlags) read(ctx context.Context, checker *check.Checker, path string, line *progress.Line) (scaffold.Input, error) {
	input := scaffold.Input{Source: path, ValuesFiles: f.render.ValuesFiles, ReleaseName: f.render.ReleaseName, Namespace: f.render.Namespace}
	set := f.render
	set.ValuesFiles = nil
	values, err := set.MergedValues()
	if err != nil {
		return input, err
	}
	input.Values = values
	opts := render.Options{
		ReleaseName: cmp.Or(input.ReleaseName, "rel"), Namespace: input.Namespace,
		ValuesFiles: input.ValuesFiles, Values: values,
	}
	loaded, err := checker.Load(ctx, []string{path}, opts)
	if err != nil {
		return input, err
	}
	if input.Objects = loaded.Objects; !slices.ContainsFunc(input.Objects, (*manifest.Object).IsWorkload) {
		return input, result.BadInput(path, 0, "nothing to test: no workload was found")
	}
	sources, err := render.Discover([]string{path})
	isChart := func(source render.Source) bool { return source.Kind == render.HelmChart }
	if err == nil && opts.HasValues() && !slices.ContainsFunc(sources, isChart) {
		return input, result.BadInput(path, 0, "it holds no chart, so values would change nothing")
	}
	if err != nil || len(sources) != 1 || sources[0].Kind != render.HelmChart {
		return input, err
	}
	chart, err := render.OpenChart(ctx, sources[0].Path, opts)
	if err != nil {
		return input, err
	}
	found, err := probe.Run(ctx, chart, probe.Options{Render: opts, Decode: checker.DecodeOptions(opts), Progress: line.Set})
	if err != nil {
		return input, err
	}
	// A chart that cannot be pinned still gets the other case, and `podfit probe --pin` says why.
	input.Pinning, _ = found.Pin(ctx, scaffold.Dedicated(), false)
	return input, nil
}

// rehearse runs the draft on the embedded cluster until it passes.
func rehearse(ctx context.Context, checker *check.Checker, draft *scaffold.Draft, line *progress.Line) error {
	cluster := provider.Open(ctx, provider.Options{}, nil, line)
	err := draft.Verify(func(cases []suite.Case) (*result.Report, error) {
		return (&runner.Runner{Checker: checker}).RunAll(ctx, cases, cluster.Get, line.Set)
	})
	_, closeErr := cluster.Close(context.WithoutCancel(ctx))
	return errors.Join(cmp.Or(ctx.Err(), err), closeErr)
}
