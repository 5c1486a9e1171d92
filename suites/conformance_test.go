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
		testenv.Test(t, c.Feature(cluster, skipsAsListed(c), sameOnEmbedded(c), assertion))
	}
}

// skip is a scenario that is not played, or the whole case if it names none, with a part of the reason.
type skip struct{ scenario, reason string }

const (
	statedCapacity = "has a stated capacity"
	keepsReporting = "a real worker keeps reporting"
)

// skippedOnKind is all that kind cannot run. The embedded cluster runs everything.
var skippedOnKind = map[string]skip{
	"capacity/pods fill the room that the given ones leave":                        {"", statedCapacity},
	"capacity/urgent pods make room":                                               {"", statedCapacity},
	"volumes/a pod follows its volume, and cannot outlive its zone":                {"loseZone: b", keepsReporting},
	"zone-loss/two of three brokers outlive any zone":                              {"loseZone: each", keepsReporting},
	"zone-loss/pods with no constraint move to the zones that are left":            {"loseZone: a", keepsReporting},
	"zone-loss/a hard spread still counts the lost zone, so the replacement waits": {"loseZone: each", keepsReporting},
	"zone-loss-in-one-zone/two pods outlive any zone":                              {"loseZone: each", keepsReporting},
}

// skipsAsListed fails on a skip that is not listed, and on a listed one that does not happen.
func skipsAsListed(c harness.Case) harness.Assertion {
	return func(_ context.Context, t *testing.T, r harness.Result) {
		var skips []skip
		for _, scenario := range r.Scenarios {
			if scenario.Status == harness.Skipped {
				skips = append(skips, skip{scenario.Name, scenario.Message})
			}
		}
		// A case's reason is its first skip, which may be that of a scenario.
		if r.Status == harness.Skipped && (len(skips) == 0 || !strings.HasPrefix(r.Reason, skips[0].scenario)) {
			skips = append(skips, skip{"", r.Reason})
		}
		want, isListed := skippedOnKind[c.Name()]
		if twin == nil || !isListed {
			require.Empty(t, skips, "this cluster is expected to run the whole case")
			return
		}
		require.Len(t, skips, 1)
		require.Equal(t, want.scenario, skips[0].scenario)
		require.Contains(t, skips[0].reason, want.reason)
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

// sameOnEmbedded asserts that the embedded cluster gives the verdict that kind gave.
func sameOnEmbedded(c harness.Case) harness.Assertion {
	return func(ctx context.Context, t *testing.T, r harness.Result) {
		if twin == nil || r.Status == harness.Skipped {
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
