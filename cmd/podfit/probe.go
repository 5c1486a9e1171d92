package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/podfit/podfit/internal/app/chartprobe"
	"github.com/podfit/podfit/internal/lint/probe"
	"github.com/podfit/podfit/internal/model/result"
	"github.com/podfit/podfit/internal/report"
	"github.com/podfit/podfit/internal/source/helm"
	"github.com/podfit/podfit/internal/util/progress"
)

type probeFlags struct {
	render     helm.Options
	configFile string
	format     string
	pins       []string
	taints     []string
}

func newProbeCommand() *cobra.Command {
	var f probeFlags
	cmd := &cobra.Command{
		Use:   "probe CHART",
		Short: "Show which values key steers which pod of a chart",
		Long: `Probe gives each scheduling key of the chart a marker, renders, and shows which keys reach which pod.
It reports no faults: podfit check does.

With --pin or --tolerate it prints a values file that sends the whole chart to that pool, checked by rendering it.
The status is then 1 if a pod is left behind.`,
		Example: `  podfit probe ./chart
  podfit probe ./chart --pin pool=db --tolerate dedicated=db:NoSchedule > db-pool.yaml`,
		Args: cobra.ExactArgs(1),
		RunE: f.probe,
	}
	addRenderFlags(cmd, &f.render)
	addRegistryFlags(cmd, &f.render)
	flags := cmd.Flags()
	flags.StringVar(&f.configFile, "config", "", "read mappings from `FILE` (default: the nearest podfit.yaml, upward)")
	flags.StringVarP(&f.format, "output", "o", "text", "print as `FORMAT`: text or json")
	flags.StringArrayVar(&f.pins, "pin", nil, "send every pod to the nodes labelled `KEY=VALUE`; repeatable")
	flags.StringArrayVar(&f.taints, "tolerate", nil, "have every pod tolerate the taint `KEY=VALUE:EFFECT`; repeatable")
	completeWith(cmd, "output", "text", "json")
	return cmd
}

func (f *probeFlags) probe(cmd *cobra.Command, args []string) error {
	if f.format != "text" && f.format != "json" {
		return result.BadInput("", 0, "-o %s: use text or json", f.format)
	}
	target, err := chartprobe.ParsePool(f.pins, f.taints)
	if err != nil {
		return err
	}
	f.render.Stdin = cmd.InOrStdin()
	found, err := chartprobe.Run(cmd.Context(), args[0], f.configFile, f.render, progress.New(cmd.ErrOrStderr()))
	if err != nil {
		return err
	}
	if f.format == "text" {
		for _, skip := range found.Skipped {
			printError(cmd.ErrOrStderr(), fmt.Sprintf("skipped the %s: %s", skip.What, skip.Reason))
		}
	}
	if len(found.Table.Pods) == 0 {
		return result.BadInput(args[0], 0, "nothing to probe: no workload was found")
	}
	if len(f.pins)+len(f.taints) > 0 {
		return f.pin(cmd, found, target)
	}
	if f.format == "text" {
		return report.ProbeText(cmd.OutOrStdout(), found.Table,
			report.TextOptions{Color: wantsColor(cmd.OutOrStdout())})
	}
	return report.JSON(cmd.OutOrStdout(), struct {
		SchemaVersion int `json:"schemaVersion"`
		result.Probe
		Skipped []result.Skip `json:"skipped"`
	}{result.SchemaVersion, found.Table, append([]result.Skip{}, found.Skipped...)})
}

func (f *probeFlags) pin(cmd *cobra.Command, found *probe.Result, target probe.Pool) error {
	pinning, err := found.Pin(cmd.Context(), target, true)
	if err != nil {
		return err
	}
	if f.format == "json" {
		err = report.JSON(cmd.OutOrStdout(), struct {
			SchemaVersion int `json:"schemaVersion"`
			*probe.Pinning
			Skipped []result.Skip `json:"skipped"`
		}{result.SchemaVersion, pinning, append([]result.Skip{}, found.Skipped...)})
	} else {
		err = chartprobe.WriteValues(cmd.OutOrStdout(), pinning, f.pins, f.taints)
	}
	for _, pod := range pinning.Pods {
		if pod.Missed != "" && !pod.Off {
			printError(cmd.ErrOrStderr(), fmt.Sprintf("%s is left behind: %s", pod.Workload, pod.Missed))
			if err == nil {
				err = exitStatus(result.ExitFailed)
			}
		}
	}
	return err
}
