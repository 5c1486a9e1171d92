package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/podfit/podfit/internal/app/scaffold"
	"github.com/podfit/podfit/internal/source"
	"github.com/podfit/podfit/internal/source/helm"
	"github.com/podfit/podfit/internal/util/progress"
)

type initFlags struct {
	render helm.Options
	file   string
	rules  *checkerFlags
}

func newInitCommand() *cobra.Command {
	var f initFlags
	cmd := &cobra.Command{
		Use:   "init PATH",
		Short: "Write a first suite for a chart, a kustomization or manifests",
		Long: `Init writes a short suite, and runs it on the embedded cluster to see that it passes. What fails today
stays in the file as a comment. For a chart it adds a case that sends every pod to a dedicated pool, with the
keys that the probe finds. It never overwrites a file.`,
		Example: "  podfit init ./chart\n  podfit init ./chart -f production.yaml --out tests/production.suite.yaml",
		Args:    cobra.ExactArgs(1),
		RunE:    f.initSuite,
	}
	flags := cmd.Flags()
	flags.StringVar(&f.file, "out", "", "write the suite to `FILE` (default NAME.suite.yaml, in the working folder)")
	flags.StringSliceVarP(&f.render.ValuesFiles, "values", "f", nil,
		"have the suite read chart values from `FILE`; repeatable")
	flags.StringArrayVar(&f.render.Set, "set", nil,
		"write chart values into the suite, as `KEY=VALUE`[,KEY=VALUE]; repeatable")
	addTextValueFlags(cmd, &f.render)
	flags.StringVarP(&f.render.Namespace, "namespace", "n", "",
		"`NAMESPACE` of the release, and of objects that name none (default \"default\")")
	flags.StringVar(&f.render.ReleaseName, "release-name", helm.DefaultReleaseName, "`NAME` of the release")
	f.rules = addCheckerFlags(cmd)
	return cmd
}

func (f *initFlags) initSuite(cmd *cobra.Command, args []string) error {
	source.StartChildren(args)
	checker, err := f.rules.newChecker(cmd.Context())
	if err != nil {
		return err
	}
	file, err := scaffold.Init(cmd.Context(), checker, args[0], f.file, f.render, progress.New(cmd.ErrOrStderr()))
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(cmd.OutOrStdout(), "Wrote %[1]s, which passes. Run it with: podfit test %[1]s\n", file)
	return err
}
