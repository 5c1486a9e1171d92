package main

import (
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/yaml"

	"github.com/podfit/podfit/internal/lint/probe"
	"github.com/podfit/podfit/internal/model/config"
	"github.com/podfit/podfit/internal/model/manifest"
	"github.com/podfit/podfit/internal/model/pool"
	"github.com/podfit/podfit/internal/model/result"
	"github.com/podfit/podfit/internal/report"
	"github.com/podfit/podfit/internal/source/render"
	"github.com/podfit/podfit/internal/util/progress"
)

type probeFlags struct {
	render     render.Options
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
	target, err := f.pool()
	if err != nil {
		return err
	}
	found, err := f.run(cmd, args[0])
	if err != nil {
		return err
	}
	if f.format == "text" {
		for _, skip := range found.Skipped {
			complain(cmd.ErrOrStderr(), fmt.Sprintf("skipped the %s: %s", skip.What, skip.Reason))
		}
	}
	if len(found.Table.Pods) == 0 {
		return result.BadInput(args[0], 0, "nothing to probe: no workload was found")
	}
	if len(f.pins)+len(f.taints) > 0 {
		return f.pin(cmd, found, target)
	}
	if f.format == "text" {
		return report.ProbeText(cmd.OutOrStdout(), found.Table, report.TextOptions{Color: wantsColor(cmd.OutOrStdout())})
	}
	return report.JSON(cmd.OutOrStdout(), struct {
		SchemaVersion int `json:"schemaVersion"`
		result.Probe
		Skipped []result.Skip `json:"skipped"`
	}{result.SchemaVersion, found.Table, append([]result.Skip{}, found.Skipped...)})
}

func (f *probeFlags) pool() (probe.Pool, error) {
	target := probe.Pool{Labels: map[string]string{}}
	for _, pin := range f.pins {
		parsed, err := labels.ConvertSelectorToLabelsMap(pin)
		if err != nil || len(parsed) == 0 {
			return target, result.BadInput("", 0, "--pin %s: not a node label such as pool=db", pin)
		}
		if labels.Conflicts(target.Labels, parsed) {
			return target, result.BadInput("", 0, "--pin %s: a node has only one value for a label", pin)
		}
		target.Labels = labels.Merge(target.Labels, parsed)
	}
	for _, text := range f.taints {
		taint, err := pool.ParseTaint(text)
		if err != nil {
			return target, result.BadInput("", 0, "--tolerate: %v", err)
		}
		target.Tolerations = append(target.Tolerations, probe.Tolerate(taint))
	}
	return target, nil
}

func (f *probeFlags) run(cmd *cobra.Command, path string) (*probe.Result, error) {
	cfg, err := config.Load(f.configFile)
	if err != nil {
		return nil, err
	}
	f.render.Stdin = cmd.InOrStdin()
	if f.render, err = f.render.ReadValues(); err != nil {
		return nil, err
	}
	chart, err := render.OpenChart(cmd.Context(), path, f.render)
	if err != nil {
		return nil, err
	}
	if _, err := chart.Render(cmd.Context(), f.render); err != nil {
		return nil, err
	}
	line := progress.New(cmd.ErrOrStderr())
	defer line.Clear()
	decode := manifest.Options{Namespace: f.render.Namespace, KubeVersion: f.render.KubeVersion, Mappings: cfg.Workloads}
	return probe.Run(cmd.Context(), chart, probe.Options{Render: f.render, Decode: decode, Progress: line.Set})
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
		err = f.printValues(cmd.OutOrStdout(), pinning)
	}
	for _, pod := range pinning.Pods {
		if pod.Missed != "" && !pod.Off {
			complain(cmd.ErrOrStderr(), fmt.Sprintf("%s is left behind: %s", pod.Workload, pod.Missed))
			if err == nil {
				err = exitStatus(result.ExitFailed)
			}
		}
	}
	return err
}

func (f *probeFlags) printValues(w io.Writer, pinning *probe.Pinning) error {
	values, err := yaml.Marshal(pinning.Values)
	if err != nil {
		return err
	}
	var header strings.Builder
	if len(f.pins) > 0 {
		fmt.Fprintf(&header, "# Sends the chart's pods to the nodes labelled %s.\n", strings.Join(f.pins, ", "))
	}
	if len(f.taints) > 0 {
		fmt.Fprintf(&header, "# Has the pods tolerate %s.\n", strings.Join(f.taints, ", "))
	}
	for _, pod := range pinning.Pods {
		if pod.Missed != "" {
			when := map[bool]string{true: " once it is on"}[pod.Off]
			fmt.Fprintf(&header, "# Left behind%s: %s: %s.\n", when, strings.Join(strings.Fields(report.Plain(pod.Workload)), " "), pod.Missed)
		}
	}
	_, err = fmt.Fprintf(w, "%s%s", &header, values)
	return err
}
