//go:build unix

// Command bench measures podfit and a peer in turn, and prints each ratio beside its target. Run it with `make bench`.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"regexp"
	"syscall"
	"text/tabwriter"

	"github.com/go-logr/logr"
	"k8s.io/klog/v2"
)

// bench is the settings of a run.
type bench struct {
	podfit    string
	policy    string
	generator string
	charts    string
	released  string
	rounds    int
	dir       string
}

// row is one comparison. A target of 0 means that there is none.
type row struct {
	work, peer   string
	ours, theirs float64
	unit         string
	target       float64
	// peak is the memory of podfit's largest process in megabytes, or 0 if the row above has it.
	peak float64
}

func timed(work, peer string, ours, theirs cost, target float64) row {
	return row{work, peer, ours.seconds, theirs.seconds, "s", target, ours.megabytes}
}

func memoryWithin(limit float64, ours cost) row {
	return row{"  its memory", "the limit", ours.megabytes, limit, "MB", 1, 0}
}

func main() {
	klog.SetLogger(logr.Discard()) // an informer complains when its peer is stopped
	b := &bench{}
	flag.StringVar(&b.podfit, "podfit", "bin/podfit", "the binary to measure")
	flag.StringVar(&b.policy, "policy", "bench/testdata/policy", "the `folder` of conftest's policy")
	flag.StringVar(&b.generator, "generator", "",
		"a `program` to print the Deployments, given N and perhaps --with-siblings")
	flag.StringVar(&b.charts, "charts", "", "a `glob` of chart folders for the probe (default: the fixtures)")
	flag.StringVar(&b.released, "released", "", "the `commit` whose conformance run on kind is the peer")
	flag.IntVar(&b.rounds, "rounds", 3, "runs of each command, of which the median counts")
	only := flag.String("only", "", "run the groups that match this `regexp`")
	flag.Parse()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := b.run(ctx, *only, os.Stdout)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func (b *bench) run(ctx context.Context, only string, out io.Writer) (err error) {
	pattern, err := regexp.Compile(only)
	if err != nil {
		return err
	}
	if b.dir, err = os.MkdirTemp("", "podfit-bench-"); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(b.dir)) }()

	table := "work\tpodfit\tpeer\t\tratio\ttarget\tpeak\n"
	var failures []error
	for _, group := range []struct {
		name    string
		measure func(context.Context) ([]row, error)
	}{
		{"conftest", b.againstConftest}, {"growth", b.growth}, {"gator", b.againstGator}, {"probe", b.againstHelm},
		{"gitops", b.repository},
		{"start", b.startUp}, {"prove", b.proving}, {"kind", b.againstKind}, {"large", b.largeCluster},
		{"cells", b.likeCells}, {"members", b.longStatefulSet}, {"nodes", b.largestCluster},
		{"kustomize", b.againstKustomize}, {"dump", b.drainingADump}, {"diff", b.changedReleases},
		{"admission", b.admission}, {"conformance", b.conformanceOnKind},
	} {
		if !pattern.MatchString(group.name) {
			continue
		}
		fmt.Fprintln(os.Stderr, "measuring", group.name)
		rows, err := group.measure(ctx)
		if errors.Is(err, errNoPeer) {
			table += fmt.Sprintf("%s\tnot measured: %v\n", group.name, err)
		} else if err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", group.name, err))
		}
		for _, r := range rows {
			table += r.String() + "\n"
		}
	}
	writer := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	_, err = io.WriteString(writer, table)
	return errors.Join(append(failures, err, writer.Flush())...)
}

func (r row) String() string {
	ratio, verdict := r.ours/r.theirs, ""
	if r.target > 0 {
		verdict = fmt.Sprintf("%g met", r.target)
		if ratio > r.target {
			verdict = fmt.Sprintf("%g MISSED", r.target)
		}
	}
	peak := ""
	if r.peak > 0 {
		peak = fmt.Sprintf("%.0f MB", r.peak)
	}
	return fmt.Sprintf("%s\t%.4g %s\t%.4g %s\t%s\t%.3g\t%s\t%s", r.work, r.ours, r.unit, r.theirs, r.unit, r.peer,
		ratio, verdict, peak)
}
