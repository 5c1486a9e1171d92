package main

import (
	"cmp"
	"context"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/spf13/cobra"

	"github.com/podfit/podfit/internal/app/check"
	"github.com/podfit/podfit/internal/app/jobs"
	"github.com/podfit/podfit/internal/app/runner"
	"github.com/podfit/podfit/internal/model/result"
	"github.com/podfit/podfit/internal/model/suite"
	"github.com/podfit/podfit/internal/source"
	"github.com/podfit/podfit/internal/source/chartstore"
	"github.com/podfit/podfit/internal/util/progress"
)

//nolint:gochecknoinits // A worker is this binary again, which in a test has no main of ours.
func init() {
	jobs.Serve(func(ctx context.Context, setup jobs.Setup) ([]suite.Case, *runner.Runner, error) {
		f := testFlags{
			run: setup.Run, shard: setup.Shard,
			rules: &checkerFlags{configFile: setup.ConfigFile, policyDirs: setup.PolicyDirs},
		}
		all, _ := runner.Load(setup.Paths) // the parent reports the bad suites
		cases, err := f.pick(all)
		if err != nil {
			return nil, nil, err
		}
		checker, err := f.rules.newChecker(ctx)
		charts := &chartstore.Store{Dirs: setup.ChartDirs, Fetch: setup.Fetch}
		return cases, &runner.Runner{Checker: checker, AllowExec: setup.AllowExec, Charts: charts}, err
	})
}

func (f *testFlags) validateJobs(cmd *cobra.Command) error {
	switch {
	case f.jobs < 1:
		return result.BadInput("", 0, "--jobs: %d is not a number of processes: use 1 or more", f.jobs)
	case f.jobs > 1 && f.cluster.name == kindCluster && cmd.Flags().Changed("jobs"):
		return result.BadInput("", 0, "--jobs needs the embedded cluster: on kind, cases run one at a time")
	}
	return nil
}

// usesWorkers is false if an input is a pipe or a descriptor of this process, which a worker could not read again.
func (f *testFlags) usesWorkers(paths []string, cases []suite.Case) bool {
	if min(f.jobs, len(cases)) == 1 || f.cluster.name != embeddedCluster {
		return false
	}
	stdin, _ := os.Stdin.Stat() // if it is closed, no file is the same
	_, named := suite.Inputs(paths, source.HoldsChart)
	return !slices.ContainsFunc(slices.Concat(paths, named, f.rules.inputs()), func(path string) bool {
		info, err := os.Stat(path)
		return err == nil && (!info.IsDir() && !info.Mode().IsRegular() || os.SameFile(info, stdin)) ||
			strings.HasPrefix(path, "/dev/fd/") || strings.HasPrefix(path, "/proc/self/")
	})
}

func (f *testFlags) runInWorkers(cmd *cobra.Command, paths []string, cases []suite.Case) (*result.Report, error) {
	ctx, cancel := context.WithCancel(cmd.Context())
	defer cancel()
	line := progress.New(cmd.ErrOrStderr())
	defer line.Clear()
	var checker *check.Checker
	var rulesErr error
	var loading sync.WaitGroup
	loading.Go(func() { // beside the workers' start, and with a better error than theirs
		if checker, rulesErr = f.rules.newChecker(cmd.Context()); rulesErr != nil {
			cancel()
		}
	})
	report, err := jobs.Run(ctx, jobs.Setup{
		Paths: paths, PolicyDirs: f.rules.policyDirs, Run: f.run, Shard: f.shard, ConfigFile: f.rules.configFile,
		ChartDirs: f.charts.Dirs, Fetch: f.charts.Fetch, AllowExec: f.allowExec, ShowsSteps: line != nil,
	}, cases, f.jobs, line.Set)
	if loading.Wait(); rulesErr != nil || err != nil {
		return nil, cmp.Or(rulesErr, err)
	}
	f.out.rules, report.Findings = checker.Rules(), append(checker.ExpiredWaivers(), report.Findings...)
	return report, nil
}
