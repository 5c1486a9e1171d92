package main

import (
	"context"
	"os"
	"runtime/debug"
	"slices"
	"sync"

	"github.com/spf13/cobra"

	"github.com/podfit/podfit/harness/embedded"
	"github.com/podfit/podfit/harness/kind"
	"github.com/podfit/podfit/internal/app/runner"
	"github.com/podfit/podfit/internal/model/pool"
	"github.com/podfit/podfit/internal/model/result"
	"github.com/podfit/podfit/internal/model/suite"
	"github.com/podfit/podfit/internal/util/progress"
)

const (
	embeddedCluster = "embedded"
	kindCluster     = "kind"
	// maxKindWorkers keeps a suite that was written for a thousand nodes from starting a thousand containers.
	maxKindWorkers = 10
)

// clusterFlags choose the cluster that cases run on.
type clusterFlags struct {
	name      string
	nodeImage string
	keep      bool
}

func (f *clusterFlags) add(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.name, "cluster", embeddedCluster, "where the cases run: embedded or kind")
	cmd.Flags().StringVar(&f.nodeImage, "node-image", "", "kind's node `IMAGE` (default $KIND_NODE_IMAGE, then kind's own)")
	cmd.Flags().BoolVar(&f.keep, "keep", false, "leave the kind cluster running, for the next run to reuse")
	completeWith(cmd, "cluster", embeddedCluster, kindCluster)
}

func (f *clusterFlags) validate() error {
	switch {
	case f.name != embeddedCluster && f.name != kindCluster:
		return result.BadInput("", 0, "--cluster: unknown cluster %q: use embedded or kind", f.name)
	case f.name == embeddedCluster && (f.keep || f.nodeImage != ""):
		return result.BadInput("", 0, "--keep and --node-image need --cluster kind: the embedded cluster ends with the process")
	}
	return nil
}

type provider interface {
	runner.Cluster
	Create(ctx context.Context, args ...string) (string, error)
	Destroy(ctx context.Context) error
}

// lazyCluster is created at most once.
type lazyCluster struct {
	provider provider
	keep     bool
	line     *progress.Line
	creating sync.WaitGroup
	// startErr is why the embedded cluster did not start.
	startErr error
	get      func() (runner.Cluster, error)
}

// open starts the embedded cluster at once, beside rendering. kind takes too long to start for a case that may not render.
func (f *clusterFlags) open(ctx context.Context, cases []suite.Case, line *progress.Line) *lazyCluster {
	c := &lazyCluster{provider: embedded.NewProvider().WithWorkers(0), keep: f.keep, line: line}
	if f.name == kindCluster {
		c.provider = kind.NewProvider().WithWorkers(workersFor(cases)).WithImage(f.nodeImage).WithKeep(f.keep)
	}
	c.get = sync.OnceValues(func() (runner.Cluster, error) {
		line.Set("starting the " + f.name + " cluster")
		_, err := c.provider.Create(ctx)
		return c.provider, err
	})
	if f.name == embeddedCluster {
		collectLessOften()
		c.creating.Go(func() { _, c.startErr = c.get() })
	}
	return c
}

// collectLessOften trades memory for time, unless the user has set the collector. A control plane makes much garbage.
func collectLessOften() {
	if os.Getenv("GOGC") == "" && os.Getenv("GOMEMLIMIT") == "" {
		debug.SetGCPercent(300)
		debug.SetMemoryLimit(1500 << 20)
	}
}

// close returns the name of the cluster if it is kept.
func (c *lazyCluster) close(ctx context.Context) (kept string, err error) {
	c.creating.Wait()
	if onKind, isKind := c.provider.(*kind.Cluster); isKind && c.keep && onKind.KubernetesRestConfig() != nil {
		kept = onKind.Name()
	}
	c.line.Set("cleaning up")
	if err := c.provider.Destroy(ctx); err != nil {
		return "", err
	}
	return kept, nil
}

// workersFor is the size of the largest case that kind can run.
func workersFor(cases []suite.Case) int {
	workers := 1
	for _, c := range cases {
		needed := 0
		for _, p := range c.Pools {
			needed += p.Count
		}
		if needed <= maxKindWorkers && !slices.ContainsFunc(c.Pools, func(p pool.Pool) bool { return len(p.Capacity) > 0 }) {
			workers = max(workers, needed)
		}
	}
	return workers
}
