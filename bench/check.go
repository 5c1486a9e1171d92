//go:build unix

package main

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"time"
)

// gatorLimit cuts short a run of many minutes. The ratio is then an upper bound.
const gatorLimit = 20 * time.Second

func (b *bench) againstConftest(ctx context.Context) ([]row, error) {
	input, err := b.deployments(ctx, 10_000, false)
	if err != nil {
		return nil, err
	}
	costs, err := b.inTurn(ctx, command(fails, "conftest", "test", "--policy", b.policy, input),
		command(fails, b.podfit, "check", input))
	if err != nil {
		return nil, err
	}
	return []row{
		timed("check, 10,000 Deployments", "conftest, 7 rules", costs[1], costs[0], 0.25),
		{"  its memory", "conftest, 7 rules", costs[1].megabytes, costs[0].megabytes, "MB", 1, 0},
	}, nil
}

func (b *bench) growth(ctx context.Context) ([]row, error) {
	var rows []row
	for _, withSiblings := range []bool{false, true} {
		var trials []trial
		for _, count := range []int{10_000, 1_000} {
			input, err := b.deployments(ctx, count, withSiblings)
			if err != nil {
				return nil, err
			}
			trials = append(trials, command(fails, b.podfit, "check", input))
		}
		costs, err := b.inTurn(ctx, trials...)
		if err != nil {
			return nil, err
		}
		work := "check, 10,000 Deployments"
		if withSiblings {
			work = "  each with a PDB and a Service"
		}
		rows = append(rows, timed(work, "check, 1,000", costs[0], costs[1], 12))
	}
	return rows, nil
}

func (b *bench) againstGator(ctx context.Context) ([]row, error) {
	input, err := b.deployments(ctx, 1_000, false)
	if err != nil {
		return nil, err
	}
	export := filepath.Join(b.dir, "export")
	if _, err := command(passes, b.podfit, "gatekeeper", "export", "--out", export)(ctx); err != nil {
		return nil, err
	}
	gator := command(verdict, "gator", "test", "-f", filepath.Join(export, "templates"), "-f",
		filepath.Join(export, "constraints"), "-f", input)
	peer := "gator, the same rules"
	costs, err := b.inTurn(ctx, func(ctx context.Context) (cost, error) {
		limited, cancel := context.WithTimeout(ctx, gatorLimit)
		defer cancel()
		took, err := gator(limited)
		if ctx.Err() == nil && limited.Err() != nil {
			peer = "gator, stopped unfinished"
			return cost{seconds: gatorLimit.Seconds()}, nil
		}
		return took, err
	}, command(fails, b.podfit, "check", input))
	if err != nil {
		return nil, err
	}
	return []row{timed("check, 1,000 Deployments", peer, costs[1], costs[0], 0.2)}, nil
}

// againstHelm gives both a values file, so that check leaves the chart's ci values out. That is values.json beside
// the chart's folder, if there is one.
func (b *bench) againstHelm(ctx context.Context) ([]row, error) {
	charts := []string{"fixtures/broker", "fixtures/manager", "fixtures/web"}
	empty, err := b.write("values.json", "{}")
	if b.charts != "" && err == nil {
		if charts, err = filepath.Glob(b.charts); len(charts) == 0 {
			err = fmt.Errorf("no chart matches %s", b.charts)
		}
	}
	if err != nil {
		return nil, err
	}
	var rows []row
	for _, chart := range charts {
		beside, _ := filepath.Glob(filepath.Join(filepath.Dir(chart), "values.json")) // no match is no error
		values := append(beside, empty)[0]
		costs, err := b.inTurn(ctx, command(passes, "helm", "template", "-f", values, chart),
			command(verdict, b.podfit, "check", "-f", values, chart))
		if err != nil {
			return nil, err
		}
		rows = append(rows, timed(chart, "helm template", costs[1], costs[0], 0))
	}
	slices.SortFunc(rows, func(x, y row) int { return cmp.Compare(x.ours/x.theirs, y.ours/y.theirs) })
	middle, worst := rows[len(rows)/2], rows[len(rows)-1]
	middle.work, middle.target = fmt.Sprintf("check with the probe, median of %d charts", len(rows)), 10
	worst.work, worst.target = "  the worst, "+worst.work, 40
	return []row{middle, worst}, nil
}
