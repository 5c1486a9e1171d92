package main

import (
	"github.com/spf13/cobra"

	"github.com/podfit/podfit/internal/check"
	"github.com/podfit/podfit/internal/render"
)

func newCheckCommand() *cobra.Command {
	var opts check.RunOptions
	cmd := &cobra.Command{
		Use:   "check PATH...",
		Short: "Find scheduling faults in charts, kustomizations and manifests, with no cluster",
		Long: `Check renders each PATH and runs the scheduling rules on it. It needs no cluster and no config.

A PATH is a chart's folder, a packaged chart, an oci:// address, a kustomization, a YAML or JSON file,
a folder that holds any of these, or - for standard input.`,
		Example: `  podfit check ./chart -f production.yaml
  kubectl get deployments -A -o yaml | podfit check -`,
		Args: cobra.MinimumNArgs(1),
	}
	addRenderFlags(cmd, &opts.Render)
	out := addOutputFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		if err := out.validate(); err != nil {
			return err
		}
		checker, err := check.New(cmd.Context(), check.Options{})
		if err != nil {
			return err
		}
		opts.Render.Stdin = cmd.InOrStdin()
		report, err := checker.Run(cmd.Context(), paths, opts)
		if err != nil {
			return err
		}
		return out.finish(cmd, report)
	}
	return cmd
}

// addRenderFlags adds the flags that `helm template` has for the same job.
func addRenderFlags(cmd *cobra.Command, opts *render.Options) {
	flags := cmd.Flags()
	flags.StringSliceVarP(&opts.ValuesFiles, "values", "f", nil, "read chart values from `FILE`; repeatable")
	flags.StringArrayVar(&opts.Set, "set", nil, "set chart values, as `KEY=VALUE`[,KEY=VALUE]; repeatable")
	flags.StringArrayVar(&opts.SetString, "set-string", nil, "set chart values as strings, as `KEY=VALUE`; repeatable")
	flags.StringArrayVar(&opts.SetJSON, "set-json", nil, "set chart values, as `KEY=JSON` or a JSON object; repeatable")
	flags.StringVarP(&opts.Namespace, "namespace", "n", render.DefaultNamespace, "`NAMESPACE` of the release, and of objects that name none")
	flags.StringVar(&opts.ReleaseName, "release-name", render.DefaultReleaseName, "`NAME` of the release")
	flags.StringVar(&opts.KubeVersion, "kube-version", render.DefaultKubeVersion, "Kubernetes `VERSION` to render for")
	flags.StringSliceVarP(&opts.APIVersions, "api-versions", "a", nil, "add `API` to .Capabilities.APIVersions; repeatable")
	flags.BoolVar(&opts.SkipSchemaValidation, "skip-schema-validation", false, "do not hold values to the chart's values.schema.json")
}
