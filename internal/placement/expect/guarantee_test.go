package expect_test

import (
	"context"
	"fmt"
	"slices"
	"testing"

	"github.com/podfit/podfit/internal/scheduling/course"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/podfit/podfit/internal/model/result"
	"github.com/podfit/podfit/internal/placement/expect"
	"github.com/podfit/podfit/internal/scheduling"
	pt "github.com/podfit/podfit/internal/scheduling/schedulingtest"
)

// dealt is a workload whose pods happened to land on the nodes in turn.
func dealt(app string, count int, nodes []scheduling.Node, traits ...pt.Trait) pods {
	var all pods
	for i := range count {
		all = append(all, pt.Pod(app, i, append(slices.Clone(traits), pt.On(nodes[i%len(nodes)].Name))...))
	}
	return all
}

// install judges a record with no cluster, so a course is replayed by moving the pods where it says.
func install(ctx context.Context, r *scheduling.Record, lines []line) ([]result.Failure, []result.Skip, error) {
	verdict, err := expect.Install(ctx, r, lines, func(_ context.Context, steps course.Course) (*scheduling.Record, error) {
		moved := *r
		moved.Pods = nil
		for _, step := range steps {
			moved.Pods = append(moved.Pods, step.Pod)
		}
		for _, pod := range r.Pods {
			if pod.Given && pod.Stage != 1 {
				moved.Pods = append(moved.Pods, pod)
			}
		}
		return &moved, nil
	})
	return verdict.Failures, verdict.Skips, err
}

// brokenChecks installs, and requires every check to be decided and to have held in the run itself.
func brokenChecks(tb testing.TB, r *scheduling.Record, lines ...line) []string {
	tb.Helper()
	failures, skips, err := install(tb.Context(), r, lines)
	require.NoError(tb, err)
	require.Empty(tb, skips)
	var checks []string
	for _, f := range failures {
		require.NotEmpty(tb, f.Counterexample, f.Message)
		checks = append(checks, f.Check)
	}
	return checks
}

func TestLuckIsNoPass(t *testing.T) {
	r := record(twoPools(), pods{pt.Pod("web", 0, pt.Tolerant, pt.On("db-1"))})
	failures, _, err := install(t.Context(), r, []line{{Pods: "*/web", OnlyOn: []string{"db"}}})
	require.NoError(t, err)
	assert.Equal(t, []result.Failure{{
		Check: "onlyOn", Workload: "Deployment/web",
		Message: "Deployment/web must run only on pool db, but could have web-0 on general-1 (pool general); " +
			"it held in this run, but the scheduler is free to break it",
		Fix:            "Set nodeSelector to {pool: db}. To judge only what happens in a run, as for a preference, set `observed: true`.",
		Counterexample: []result.Pod{{Name: "web-0", Namespace: "default", Workload: "Deployment/web", Node: "general-1", Pool: "general"}},
	}}, failures)
	assert.Empty(t, brokenChecks(t, r, line{Pods: "*/web", OnlyOn: []string{"db"}, Observed: true}))
}

func TestGuarantees(t *testing.T) {
	nodes := twoPools()
	onDB := line{Pods: "*/web", OnlyOn: []string{"db"}}
	inDB := pt.Pod("cache", 0, pt.Tolerant, pt.Selects("pool", "db"), pt.On("db-1"))
	for _, c := range []struct {
		name string
		pods pods
		line line
		want []string
	}{
		{
			"a pod follows its companion to a pool, though created first", pods{pt.Pod("web", 0, pt.Tolerant, pt.Joins(pt.Host, "cache"), pt.On("db-1")), inDB},
			onDB, nil,
		},
		{"a zone is wider than a pool", pods{pt.Pod("web", 0, pt.Tolerant, pt.Joins(pt.Zone, "cache"), pt.On("db-1")), inDB}, onDB, []string{"onlyOn"}},
		{"a pinned pod stays", pods{pt.Pod("web", 0, pt.Pinned, pt.On("db-1"))}, onDB, nil},
		{"a claim that has gone does not hide the choices", pods{pt.Pod("web", 0, pt.Tolerant, pt.Mounts("gone"), pt.On("db-1"))}, onDB, []string{"onlyOn"}},
		{
			"a hook's claim ties later pods to its zone",
			pods{
				pt.Pod("init", 0, pt.Mounts("data"), pt.Selects(pt.Zone, "b"), pt.Waves(0, 0), pt.On("general-2")),
				pt.Pod("web", 0, pt.Mounts("data"), pt.Tolerant, pt.Waves(1, scheduling.Forever), pt.On("general-2")),
			},
			line{Pods: "*/web", NeverOn: []string{"db"}}, nil,
		},
		{
			"pods that come later take no room from a spread",
			slices.Concat(dealt("batch", 1, nodes, pt.CPU("2")), dealt("web", 3, nodes, pt.CPU("2"), pt.Avoids(pt.Host, "web")),
				dealt("late", 1, nodes[1:], pt.CPU("2"))),
			line{Pods: "*/web", MinZones: new(3)}, nil,
		},
		{
			"pods that pack a node leave a zone empty",
			slices.Concat(dealt("batch", 2, nodes, pt.CPU("2")), dealt("web", 3, nodes, pt.CPU("2"), pt.Avoids(pt.Host, "web"))),
			line{Pods: "*/web", MinZones: new(3)}, []string{"minZones"},
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			r := record(nodes, c.pods)
			r.ClusterObjects = []runtime.Object{pt.Class("fast", "csi"), pt.Claim("data", "fast", corev1.ReadWriteOnce)}
			assert.Equal(t, c.want, brokenChecks(t, r, c.line))
		})
	}
}

func TestAHundredReplicasAreDecided(t *testing.T) {
	nodes := slices.Concat(pt.Nodes("general", 100, "a", "b", "c"), pt.Tainted(corev1.TaintEffectNoSchedule, pt.Nodes("db", 1, "a")))
	overZones, overHosts := pt.Spreads(pt.Zone, 1, "web"), pt.Spreads(pt.Host, 1, "web")
	var agents pods
	for i, node := range nodes[:100] {
		agents = append(agents, pt.Pod("agent", i, pt.DaemonOn(node.Name), pt.Port(80), pt.On(node.Name)))
	}
	others := slices.Concat(agents, dealt("cache", 100, nodes, pt.Avoids(pt.Host, "cache")), dealt("loose", 100, nodes),
		dealt("guest", 1, nodes[100:], pt.Tolerant), dealt("shy", 1, nodes[100:], pt.Tolerant, pt.Avoids(pt.Host, "web")))
	lines := []line{
		{Pods: "*/web", OnlyOn: []string{"general"}, NeverOn: []string{"db"}, MinZones: new(3), MaxPerNode: new(34), ApartFrom: "*/shy", Alongside: "*/agent"},
		{Pods: "*/web", Alongside: "*/cache"},
		{Pods: "*/web", MaxPerNode: new(1), ApartFrom: "*/guest", Alongside: "*/loose"},
		{Pods: "*/web", MaxPerNode: new(33)},
	}
	for name, c := range map[string]struct {
		traits []pt.Trait
		want   []string
	}{
		"spread over zones": {[]pt.Trait{overZones}, []string{"maxPerNode", "apartFrom", "alongside", "maxPerNode"}},
		"spread over hosts": {[]pt.Trait{overHosts}, []string{"apartFrom", "alongside"}},
		"spread over both":  {[]pt.Trait{overZones, overHosts}, []string{"apartFrom", "alongside"}},
		"anti-affinity":     {[]pt.Trait{pt.Avoids(pt.Host, "web")}, []string{"apartFrom", "alongside"}},
	} {
		t.Run(name, func(t *testing.T) {
			web := dealt("web", 100, nodes, append(slices.Clone(c.traits), pt.Selects("pool", "general"))...)
			assert.Equal(t, c.want, brokenChecks(t, record(nodes, slices.Concat(web, others)), lines...))
		})
	}
}

func thousandPods() (*scheduling.Record, line) {
	nodes := pt.Nodes("general", 1000, "a", "b", "c")
	all := slices.Concat(dealt("batch", 5, nodes, pt.CPU("1")), dealt("web", 1000, nodes, pt.CPU("1"), pt.Avoids(pt.Host, "web")))
	return record(nodes, all), line{Pods: "*/web", MaxPerNode: new(1), MinZones: new(3), OnlyOn: []string{"general"}}
}

// ordinaryChart has a dozen workloads that could not all fit on one node.
func ordinaryChart() (*scheduling.Record, line) {
	nodes := pt.Nodes("general", 6, "a", "b", "c")
	var all pods
	for i := range 11 {
		all = append(all, dealt(fmt.Sprint("app", i), 2, nodes[i%5:], pt.CPU(fmt.Sprint(150+10*i, "m")))...)
	}
	all = append(all, dealt("db", 3, nodes, pt.CPU("500m"), pt.Spreads(pt.Zone, 1, "db"))...)
	return record(nodes, all), line{Pods: "*/db", MaxPerNode: new(1), MinZones: new(3), OnlyOn: []string{"general"}}
}

var sizes = map[string]func() (*scheduling.Record, line){"a thousand pods": thousandPods, "an ordinary chart": ordinaryChart}

func TestLargeAndBusyClustersAreDecided(t *testing.T) {
	for name, build := range sizes {
		t.Run(name, func(t *testing.T) {
			r, l := build()
			assert.Empty(t, brokenChecks(t, r, l))
		})
	}
}

func BenchmarkGuarantees(b *testing.B) {
	for name, build := range sizes {
		b.Run(name, func(b *testing.B) {
			r, l := build()
			for b.Loop() {
				brokenChecks(b, r, l)
			}
		})
	}
}

func TestASpentBudgetIsSkipped(t *testing.T) {
	// It holds, since two zones have too few nodes, but each pod has a node that only it avoids, so no two are alike.
	nodes := pt.Nodes("general", 30, "a", "b", "c")
	var web pods
	for i, node := range nodes {
		avoided := nodes[(i+1)%len(nodes)].Name
		web = append(web, pt.Pod("web", i, pt.Port(80), pt.Requires(pt.Host, corev1.NodeSelectorOpNotIn, avoided), pt.On(node.Name)))
	}
	failures, skips, err := install(t.Context(), record(nodes, web), []line{{Pods: "*/web", MinZones: new(3)}})
	require.NoError(t, err)
	assert.Empty(t, failures)
	require.Len(t, skips, 1)
	assert.Equal(t, "minZones of Deployment/web", skips[0].What)
	assert.Contains(t, skips[0].Reason, "unproven")
	assert.True(t, skips[0].Unproven)
}
