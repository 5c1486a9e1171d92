package main

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/podfit/podfit/internal/app/check"
	"github.com/podfit/podfit/internal/model/config"
	"github.com/podfit/podfit/internal/model/kubeversion"
	"github.com/podfit/podfit/internal/model/pool"
	"github.com/podfit/podfit/internal/source"
	"github.com/podfit/podfit/internal/source/chartstore"
	"github.com/podfit/podfit/internal/source/helm"
	"github.com/podfit/podfit/internal/util/progress"
)

func newCheckCommand() *cobra.Command {
	var f checkFlags
	cmd := &cobra.Command{
		Use:   "check [PATH...]",
		Short: "Find scheduling faults in charts, manifests and GitOps repositories, with no cluster",
		Long: `Check renders each PATH and runs the scheduling rules on it. It needs no cluster and no config.
For a chart it also sets each scheduling value, to find the pods that none steers.

A PATH is a chart's folder, a packaged chart, an oci:// address, a kustomization, a YAML or JSON file,
a folder that holds any of these, or - for standard input. With no PATH it checks the working folder.

Flux's Kustomizations and HelmReleases, and Argo CD's Applications and ApplicationSets, are rendered
as their controllers would, and checked as released.`,
		Example: `  podfit check ./chart -f production.yaml
  podfit check clusters/production --fetch
  kubectl get deployments -A -o yaml | podfit check -`,
		RunE: f.check,
	}
	f.add(cmd)
	return cmd
}

func (f *checkFlags) add(cmd *cobra.Command) {
	addRenderFlags(cmd, &f.run.Render)
	addRegistryFlags(cmd, &f.run.Render)
	f.rules, f.charts = addCheckerFlags(cmd), addChartFlags(cmd)
	cmd.Flags().StringArrayVar(&f.exclude, "exclude", nil,
		"leave out the paths, or the Kind/name, that match `GLOB`; repeatable")
	cmd.Flags().StringVar(&f.nodesFile, "nodes", "",
		"judge pods against the nodes in `FILE`: pools, or any file that podfit nodes import reads")
	cmd.Flags().BoolVar(&f.run.NoProbe, "no-probe", false, "do not probe which values of a chart steer its pods")
	f.out = addOutputFlags(cmd)
	f.out.addBaselineFlags(cmd)
}

type checkFlags struct {
	run       check.RunOptions
	nodesFile string
	exclude   []string
	charts    *chartstore.Store
	rules     *checkerFlags
	out       *output
}

func (f *checkFlags) check(cmd *cobra.Command, paths []string) error {
	if len(paths) == 0 {
		paths = []string{"."}
	}
	if err := f.out.validate(); err != nil {
		return err
	}
	if err := f.out.protect(func() []string { return f.inputs(paths) }); err != nil {
		return err
	}
	checker, err := f.prepare(cmd)
	if err != nil {
		return err
	}
	if f.nodesFile != "" {
		if f.run.Pools, err = pool.ReadKnown(f.nodesFile); err != nil {
			return err
		}
	}
	report, err := checker.Run(cmd.Context(), paths, f.run)
	if err != nil {
		return err
	}
	f.out.rules = checker.Rules()
	return f.out.finish(cmd, report)
}

// prepare compiles the rules, and completes the options but for the nodes.
func (f *checkFlags) prepare(cmd *cobra.Command) (*check.Checker, error) {
	checker, err := f.rules.newChecker(cmd.Context())
	if err != nil {
		return nil, err
	}
	f.charts.PlainHTTP, f.run.Render.Remote = f.run.Render.PlainHTTP, f.charts
	f.run.Render.Stdin, f.run.Progress = cmd.InOrStdin(), progress.New(cmd.ErrOrStderr())
	flagged, flagErr := source.Exclusions(".", f.exclude)
	configured, err := source.Exclusions(filepath.Dir(checker.Config().File), checker.Config().Exclude)
	f.run.Repository = source.Repository{Exclude: slices.Concat(flagged, configured), ChartDirs: f.charts.Dirs}
	return checker, errors.Join(flagErr, err, f.charts.Validate())
}

func (f *checkFlags) inputs(paths []string) []string {
	return slices.Concat(source.Inputs(paths), f.run.Render.ValuePaths(), f.rules.inputs(), f.charts.Dirs,
		[]string{f.nodesFile})
}

// checkerFlags say which rules run, and at what levels.
type checkerFlags struct {
	configFile string
	policyDirs []string
}

func addCheckerFlags(cmd *cobra.Command) *checkerFlags {
	f := &checkerFlags{}
	cmd.Flags().StringVar(&f.configFile, "config",
		"", "read levels, waivers and mappings from `FILE` (default: the nearest podfit.yaml, upward)")
	cmd.Flags().StringArrayVar(&f.policyDirs, "policy", nil, "also run the Rego policies in `DIR`; repeatable")
	return f
}

func (f *checkerFlags) inputs() []string {
	return append([]string{cmp.Or(f.configFile, config.Find())}, f.policyDirs...)
}

func (f *checkerFlags) newChecker(ctx context.Context) (*check.Checker, error) {
	cfg, err := config.Load(f.configFile)
	if err != nil {
		return nil, err
	}
	return check.New(ctx, check.Options{Config: cfg, PolicyDirs: f.policyDirs})
}

// addRenderFlags adds the flags that `helm template` has for the same job.
func addRenderFlags(cmd *cobra.Command, opts *helm.Options) {
	flags := cmd.Flags()
	flags.StringSliceVarP(&opts.ValuesFiles, "values", "f", nil, "read chart values from `FILE`; repeatable")
	flags.StringArrayVar(&opts.Set, "set", nil, "set chart values, as `KEY=VALUE`[,KEY=VALUE]; repeatable")
	flags.StringArrayVar(&opts.SetString, "set-string", nil, "set chart values as strings, as `KEY=VALUE`; repeatable")
	flags.StringArrayVar(&opts.SetJSON, "set-json", nil, "set chart values, as `KEY=JSON` or a JSON object; repeatable")
	addTextValueFlags(cmd, opts)
	flags.StringVarP(&opts.Namespace, "namespace", "n", helm.DefaultNamespace,
		"`NAMESPACE` of the release, and of objects that name none")
	flags.StringVar(&opts.ReleaseName, "release-name", helm.DefaultReleaseName, "`NAME` of the release")
	flags.StringVar(&opts.KubeVersion, "kube-version", kubeversion.Default, "Kubernetes `VERSION` to render for")
	flags.StringSliceVarP(&opts.APIVersions, "api-versions", "a", nil,
		"add `API` to .Capabilities.APIVersions; repeatable")
	flags.BoolVar(&opts.SkipSchemaValidation, "skip-schema-validation",
		false, "do not hold values to the chart's values.schema.json")
}

// addRegistryFlags adds the flags for a chart that is named by its oci:// address.
func addRegistryFlags(cmd *cobra.Command, opts *helm.Options) {
	flags := cmd.Flags()
	flags.StringVar(&opts.Version, "version", "",
		"`VERSION`, or range of versions, of an oci:// chart (default: its tag, or the newest)")
	flags.BoolVar(&opts.PlainHTTP, "plain-http", false, "pull oci:// charts without TLS")
}

// addTextValueFlags adds the flags that set a value to a text, whatever it holds.
func addTextValueFlags(cmd *cobra.Command, opts *helm.Options) {
	flags := cmd.Flags()
	flags.StringArrayVar(&opts.SetFile, "set-file", nil,
		"set chart values to the text of files, as `KEY=FILE`[,KEY=FILE]; repeatable")
	flags.StringArrayVar(&opts.SetLiteral, "set-literal", nil,
		"set one chart value to a text, commas too, as `KEY=TEXT`; repeatable")
}
