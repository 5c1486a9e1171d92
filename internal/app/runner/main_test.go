package runner

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/podfit/podfit/internal/model/suite"

	"github.com/podfit/podfit/internal/cluster"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/podfit/podfit/internal/app/check"
	"github.com/podfit/podfit/internal/cluster/embedded"
	"github.com/podfit/podfit/internal/model/result"
	"github.com/podfit/podfit/internal/report"
)

var (
	testCluster = &embedded.Cluster{}
	testRunner  = &Runner{}
)

func TestMain(m *testing.M) {
	ctx := context.Background()
	err := testCluster.Create(ctx)
	if err == nil {
		testRunner.Checker, err = check.New(ctx, check.Options{})
	}
	status := 1
	if err == nil {
		status = m.Run()
		err = testCluster.Destroy(ctx)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		status = 1
	}
	os.Exit(status)
}

const threeZones = `{general: {count: 3, zones: [a, b, c]}}`

// story is a case, its manifests, and how it must end.
type story struct {
	name    string
	nodes   string // threeZones if empty
	given   []string
	release []string
	next    []string // written to next.yaml
	rest    string   // the case's other keys, in flow style

	status result.Status // passed if empty, and failed if fails is set
	fails  []string      // "CHECK WORKLOAD" of every failure
	says   []string      // in a failure, reason, note, scenario or skip
	lands  map[string][]string
	// proved and observed are among the case's checks of that sort.
	proved, observed []string
}

func (s story) load(t *testing.T) []suite.Case {
	t.Helper()
	dir := t.TempDir()
	files := map[string]string{"release.yaml": strings.Join(s.release, "\n---\n"), "next.yaml": strings.Join(s.next, "\n---\n")}
	if s.nodes == "" {
		s.nodes = threeZones
	}
	files["s.suite.yaml"] = fmt.Sprintf("version: 1\nname: s\nsource: release.yaml\nnodes: %s\ncases: [{name: c, %s}]\n", s.nodes, s.rest)
	if s.given != nil {
		files["given.yaml"] = strings.Join(s.given, "\n---\n")
		files["s.suite.yaml"] += "given: [given.yaml]\n"
	}
	for name, text := range files {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	cases, err := Load([]string{dir})
	require.NoError(t, err)
	return cases
}

func (s story) run(t *testing.T) *result.Report {
	t.Helper()
	ran, err := testRunner.RunAll(t.Context(), s.load(t), func() (cluster.Cluster, error) { return testCluster, nil }, func(string) {})
	require.NoError(t, err)
	return ran
}

func tell(t *testing.T, stories []story) {
	t.Helper()
	for _, s := range stories {
		t.Run(s.name, func(t *testing.T) {
			ran := s.run(t)
			require.Empty(t, ran.Errors)
			outcome := ran.Cases[0]
			if s.fails != nil {
				s.status = result.Failed
			} else if s.status == "" {
				s.status = result.Passed
			}
			require.Equal(t, s.status, outcome.Status, report.CaseText(outcome, ran.Findings))

			var failed []string
			for _, failure := range outcome.Failures {
				failed = append(failed, strings.TrimSpace(failure.Check+" "+failure.Workload))
			}
			assert.ElementsMatch(t, s.fails, failed, report.CaseText(outcome, ran.Findings))
			for _, text := range s.says {
				assert.Contains(t, fmt.Sprint(outcome.Failures, outcome.Reason, outcome.Notes, outcome.NotApplied, outcome.Scenarios, ran.Skipped), text)
			}
			assert.Subset(t, outcome.Proved, s.proved)
			assert.Subset(t, outcome.Observed, s.observed)
			for workload, want := range s.lands {
				var nodes []string
				for _, pod := range outcome.Pods {
					if pod.Workload == workload {
						nodes = append(nodes, pod.Node)
					}
				}
				assert.ElementsMatch(t, want, nodes, workload)
			}
		})
	}
}
