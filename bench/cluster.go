//go:build unix

package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/podfit/podfit/harness/kind"
)

const (
	furtherCases = 20
	onePerNode   = "maxPerNode: 1"
)

func (b *bench) test(nodes, replicas, cases int, expect string) trial {
	return func(ctx context.Context) (cost, error) {
		suite, err := b.suite(nodes, replicas, cases, expect)
		if err != nil {
			return cost{}, err
		}
		return command(passes, b.podfit, "test", "--jobs", "1", suite)(ctx)
	}
}

func (b *bench) oneSmallCase() trial { return b.test(6, 3, 1, onePerNode) }

func (b *bench) startUp(ctx context.Context) ([]row, error) {
	costs, err := b.inTurn(ctx, b.separateProcesses(6, 3, 1), b.oneSmallCase(),
		b.test(6, 3, 1+furtherCases, onePerNode))
	if err != nil {
		return nil, err
	}
	return []row{
		timed("test, one case on six nodes", "separate processes, first bound pod", costs[1], costs[0], 0.25),
		{
			"  each further case", "the first", (costs[2].seconds - costs[1].seconds) / furtherCases,
			costs[1].seconds, "s", 0.1, costs[2].megabytes,
		},
	}, nil
}

func (b *bench) proving(ctx context.Context) ([]row, error) {
	play := func(observed bool) trial {
		return func(ctx context.Context) (cost, error) {
			suite, err := b.scenarioSuite(observed)
			if err != nil {
				return cost{}, err
			}
			return command(passes, b.podfit, "test", suite)(ctx)
		}
	}
	costs, err := b.inTurn(ctx, play(false), play(true))
	if err != nil {
		return nil, err
	}
	return []row{
		timed("test, a rollout and drains proved", "the same, observed", costs[0], costs[1], 2),
	}, nil
}

func (b *bench) againstKind(ctx context.Context) ([]row, error) {
	if err := needDocker(ctx); err != nil {
		return nil, err
	}
	costs, err := b.inTurn(ctx, func(ctx context.Context) (cost, error) {
		cluster, began := kind.NewProvider().WithWorkers(3), time.Now()
		_, err := cluster.Create(ctx)
		took := cost{seconds: time.Since(began).Seconds()}
		return took, errors.Join(err, cluster.Destroy(ctx))
	}, b.oneSmallCase())
	if err != nil {
		return nil, err
	}
	return []row{
		timed("test, one case on six nodes", "kind, four nodes Ready", costs[1], costs[0], 0.05),
	}, nil
}

// drainingADump sets the drain of every node against the same run with no scenario.
func (b *bench) drainingADump(ctx context.Context) ([]row, error) {
	const suite = "version: 1\nsource: dump.yaml\nnodes: dump.yaml\ncases: [{name: dump, then: [%s]}]\n"
	drain, start := filepath.Join(b.dir, "drain.suite.yaml"), filepath.Join(b.dir, "start.suite.yaml")
	if err := errors.Join(
		os.WriteFile(filepath.Join(b.dir, "dump.yaml"), clusterDump(200), 0o600),
		os.WriteFile(drain, fmt.Appendf(nil, suite, "{drain: each}"), 0o600),
		os.WriteFile(start, fmt.Appendf(nil, suite, ""), 0o600),
	); err != nil {
		return nil, err
	}
	costs, err := b.inTurn(ctx, command(passes, b.podfit, "test", drain), command(passes, b.podfit, "test", start))
	if err != nil {
		return nil, err
	}
	return []row{
		timed("test, drain: each on a dump of 200 nodes and 3,000 pods", "the same with no drain",
			costs[0], costs[1], 0),
		memoryWithin(2048, costs[0]),
	}, nil
}

// largeCluster asks for one pod more than there are nodes, so that the run includes an explanation.
func (b *bench) largeCluster(ctx context.Context) ([]row, error) {
	const nodes = 1_000
	costs, err := b.inTurn(ctx,
		b.separateProcesses(6, 3, 1), b.separateProcesses(nodes, nodes, nodes),
		b.oneSmallCase(), b.test(nodes, nodes+1, 1, onePerNode+", pending: 1"))
	if err != nil {
		return nil, err
	}
	return []row{
		{
			"test, 1,000 nodes and pods, beyond start-up", "separate processes, binding only",
			costs[3].seconds - costs[2].seconds, costs[1].seconds - costs[0].seconds, "s", 0, costs[3].megabytes,
		},
		memoryWithin(2048, costs[3]),
	}, nil
}
