package suites

import (
	"context"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/podfit/podfit/harness"
)

func TestSuitesPass(t *testing.T) {
	runCases(t, ".", harness.Passes)
}

func TestBrokenFixturesFailForTheirStatedReason(t *testing.T) {
	runCases(t, "../fixtures/broken", failsAsStated)
}

func runCases(t *testing.T, path string, assertion harness.Assertion) {
	t.Helper()
	cases, err := harness.Options{AllowExec: true}.Load(t.Context(), path)
	require.NoError(t, err)
	for _, c := range cases {
		testenv.Test(t, c.Feature(cluster, sameOnEmbedded(c), assertion))
	}
}

var statedReason = regexp.MustCompile(`(?m)^# (fails|says): (.+)$`)

// failsAsStated holds a case to the `# fails: CHECK WORKLOAD` and `# says: TEXT` lines of its suite.
func failsAsStated(_ context.Context, t *testing.T, r harness.Result) {
	if r.Status == harness.Skipped {
		t.Skip(r.Reason)
	}
	require.Equal(t, harness.Failed, r.Status, r.String())
	text, err := os.ReadFile(r.File)
	require.NoError(t, err)
	lines := statedReason.FindAllStringSubmatch(string(text), -1)
	require.NotEmpty(t, lines, "the suite states no reason")

	var messages string
	for _, failure := range r.Failures {
		messages += failure.Message + "\n"
	}
	for _, line := range lines {
		if line[1] == "says" {
			assert.Contains(t, messages, line[2])
			continue
		}
		assert.True(t, slices.ContainsFunc(failedChecks(r), func(check string) bool { return strings.HasPrefix(check+" ", line[2]+" ") }),
			"no failure is %q:\n%s", line[2], r)
	}
}

// sameOnEmbedded asserts that the embedded cluster gives the verdict that kind gave. Only kind may skip a case.
func sameOnEmbedded(c harness.Case) harness.Assertion {
	return func(ctx context.Context, t *testing.T, r harness.Result) {
		if twin == nil {
			require.NotEqual(t, harness.Skipped, r.Status, r.Reason)
			return
		}
		if r.Status == harness.Skipped {
			return
		}
		again, err := c.Run(ctx, twin)
		require.NoError(t, err)
		assert.Equal(t, again.Status, r.Status, "embedded:\n%s\nkind:\n%s", again, r)
		assert.ElementsMatch(t, failedChecks(again), failedChecks(r))
		assert.Equal(t, podCounts(again), podCounts(r))
	}
}

func failedChecks(r harness.Result) []string {
	var checks []string
	for _, failure := range r.Failures {
		checks = append(checks, strings.TrimSpace(failure.Check+" "+failure.Workload))
	}
	return checks
}

// podCounts leaves out the nodes, as the scheduler breaks ties at random.
func podCounts(r harness.Result) map[string]int {
	counts := map[string]int{}
	for _, pod := range r.Pods {
		state := " placed"
		if pod.Node == "" {
			state = " pending"
		}
		counts[pod.Workload+state]++
	}
	return counts
}
