// Package provider starts the cluster that a command runs its cases on.
package provider

import (
	"cmp"
	"context"
	"os"
	"runtime/debug"
	"slices"
	"sync"

	"github.com/podfit/podfit/internal/cluster"
	"github.com/podfit/podfit/internal/cluster/embedded"
	"github.com/podfit/podfit/internal/cluster/kind"
	"github.com/podfit/podfit/internal/model/pool"
	"github.com/podfit/podfit/internal/model/suite"
	"github.com/podfit/podfit/internal/util/progress"
)

// maxKindWorkers keeps a suite that was written for a thousand nodes from starting a thousand containers.
const maxKindWorkers = 10

// Options choose the cluster. The zero value is the embedded one.
type Options struct {
	Kind      bool
	NodeImage string
	Keep      bool
}

// Lazy is a cluster that is created at most once.
type Lazy struct {
	// Get waits until the cluster is up.
	Get func() (cluster.Cluster, error)
	// StartErr is why the embedded cluster did not start. It may be read after Close.
	StartErr error

	provider cluster.Provider
	line     *progress.Line
	creating sync.WaitGroup
}

// Open starts the embedded cluster at once, beside rendering. kind takes too long to start for a case that may not
// render, so it waits for Get.
func Open(ctx context.Context, opts Options, cases []suite.Case, line *progress.Line) *Lazy {
	c, name := &Lazy{provider: &embedded.Cluster{}, line: line}, "embedded"
	if opts.Kind {
		onKind := kind.New(workersFor(cases))
		onKind.Image, onKind.Keep = cmp.Or(opts.NodeImage, onKind.Image), opts.Keep
		c.provider, name = onKind, "kind"
	}
	c.Get = sync.OnceValues(func() (cluster.Cluster, error) {
		line.Set("starting the " + name + " cluster")
		return c.provider, c.provider.Create(ctx)
	})
	if !opts.Kind {
		collectLessOften()
		c.creating.Go(func() { _, c.StartErr = c.Get() })
	}
	return c
}

// Close destroys the cluster, or returns its name if it is kept.
func (c *Lazy) Close(ctx context.Context) (kept string, err error) {
	c.creating.Wait()
	if onKind, isKind := c.provider.(*kind.Cluster); isKind && onKind.Keep && onKind.KubernetesRestConfig() != nil {
		kept = onKind.Name()
	}
	c.line.Set("cleaning up")
	if err := c.provider.Destroy(ctx); err != nil {
		return "", err
	}
	return kept, nil
}

// collectLessOften trades memory for time, unless the user has set the collector. A control plane makes much garbage.
func collectLessOften() {
	if os.Getenv("GOGC") == "" && os.Getenv("GOMEMLIMIT") == "" {
		debug.SetGCPercent(300)
		debug.SetMemoryLimit(1500 << 20)
	}
}

// workersFor is the size of the largest case that kind can run.
func workersFor(cases []suite.Case) int {
	workers := 1
	for _, c := range cases {
		needed := 0
		for _, p := range c.Pools {
			needed += p.Count
		}
		if needed <= maxKindWorkers && !slices.ContainsFunc(c.Pools, func(p pool.Pool) bool {
			return len(p.Capacity) > 0
		}) {
			workers = max(workers, needed)
		}
	}
	return workers
}
