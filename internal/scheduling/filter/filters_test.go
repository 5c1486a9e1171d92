package filter_test

import (
	"context"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/podfit/podfit/internal/scheduling"
	"github.com/podfit/podfit/internal/scheduling/filter"
	pt "github.com/podfit/podfit/internal/scheduling/schedulingtest"
)

type (
	pods    = []scheduling.Pod
	objects = []runtime.Object
)

func twoPools() []scheduling.Node {
	return slices.Concat(pt.Nodes("general", 2, "a", "b"), pt.Tainted(corev1.TaintEffectNoSchedule, pt.Nodes("db", 1, "c")))
}

func newFilters(tb testing.TB, nodes []scheduling.Node, bound pods, around objects) *filter.Filters {
	tb.Helper()
	cluster := filter.View{Nodes: nodes, Objects: around}
	for _, pod := range bound {
		cluster.Pods = append(cluster.Pods, pod.Pod)
	}
	filters, err := filter.NewFilters(tb.Context(), cluster)
	require.NoError(tb, err)
	return filters
}

func TestExplainNamesTheCulprit(t *testing.T) {
	const taint = "pool db: untolerated taint dedicated=db:NoSchedule"
	cordoned := pt.Nodes("general", 2)
	cordoned[0].Spec.Unschedulable = true
	cordoned[0].Spec.Taints = []corev1.Taint{{Key: corev1.TaintNodeUnschedulable, Effect: corev1.TaintEffectNoSchedule}}
	for _, c := range []struct {
		name   string
		nodes  []scheduling.Node
		bound  pods
		around objects
		pod    scheduling.Pod
		want   string
	}{
		{
			name: "a label stops one pool and a taint the other", nodes: twoPools(), pod: pt.Pod("web", 0, pt.Selects("pool", "db")),
			want: "pool general: nodeSelector wants pool=db but it has pool=general; " + taint,
		},
		{
			name: "every reason against a pool is told", nodes: twoPools()[2:], pod: pt.Pod("web", 0, pt.Selects("disk", "ssd"), pt.CPU("6")),
			want: taint + ", and nodeSelector wants disk=ssd but it has no disk label, and requests 6 cpu but it has 4 free of 4",
		},
		{
			name: "pools with the same reason are told together", nodes: twoPools(),
			pod:  pt.Pod("web", 0, pt.Tolerant, pt.Requires("disk", corev1.NodeSelectorOpIn, "ssd", "nvme"), pt.Requires("gpu", corev1.NodeSelectorOpExists)),
			want: "pool general, db: node affinity wants disk In (ssd, nvme) or a gpu label but it has no disk label and no gpu label",
		},
		{
			name: "a cordon stops one node and a host port the other", nodes: cordoned,
			bound: pods{pt.Pod("proxy", 0, pt.Port(80), pt.On("general-2"))}, pod: pt.Pod("web", 0, pt.Port(80)),
			want: "pool general: cordoned (on general-1), and host port 80/TCP is held by proxy-0 (on general-2)",
		},
		{
			name: "the pod's own anti-affinity names the pods it avoids", nodes: twoPools(),
			bound: pods{pt.Pod("web", 0, pt.On("general-1")), pt.Pod("web", 1, pt.On("general-2"))}, pod: pt.Pod("web", 2, pt.Avoids(pt.Host, "web")),
			want: "pool general: its anti-affinity (app=web) on kubernetes.io/hostname keeps it from web-0, web-1; " + taint,
		},
		{
			name: "another pod's anti-affinity names that pod", nodes: pt.Nodes("general", 2, "a"),
			bound: pods{pt.Pod("db", 0, pt.Avoids(pt.Zone, "web"), pt.On("general-1"))}, pod: pt.Pod("web", 0),
			want: "pool general: is repelled by the anti-affinity (app=web) on topology.kubernetes.io/zone of db-0",
		},
		{
			name: "affinity names the missing pod", nodes: pt.Nodes("general", 2), pod: pt.Pod("web", 0, pt.Joins(pt.Host, "cache")),
			want: "pool general: its pod affinity finds no pod with app=cache on the same kubernetes.io/hostname",
		},
		{
			name: "spread names the skew and the empty domain", nodes: twoPools(),
			bound: pods{pt.Pod("web", 0, pt.On("general-1")), pt.Pod("web", 1, pt.On("general-2"))}, pod: pt.Pod("web", 2, pt.Spreads(pt.Zone, 1, "web")),
			want: "pool general: its spread (app=web) over topology.kubernetes.io/zone has maxSkew 1, and as c holds 0 the skew would be 2 in a, 2 in b; " +
				taint,
		},
		{
			name: "spread names a label that the nodes lack", nodes: pt.Nodes("general", 2), pod: pt.Pod("web", 0, pt.Spreads(pt.Zone, 1, "web")),
			want: "pool general: its spread constraint needs the node label topology.kubernetes.io/zone",
		},
		{
			name: "a volume names its zone", nodes: twoPools(), pod: pt.Pod("db", 0, pt.Mounts("data")),
			around: objects{pt.Bound(pt.Claim("data", "fast", corev1.ReadWriteOnce), "pv-1"), pt.Volume("pv-1", "fast", pt.Zone, "c")},
			want: "pool general: PersistentVolume pv-1 of PersistentVolumeClaim data is in topology.kubernetes.io/zone=c but it has " +
				"topology.kubernetes.io/zone=a, topology.kubernetes.io/zone=b; " + taint,
		},
		{
			name: "a missing claim is told once", nodes: twoPools(), pod: pt.Pod("db", 0, pt.Mounts("data")),
			want: "PersistentVolumeClaim data does not exist; " + taint,
		},
		{
			name: "a claim for one pod names its user", nodes: pt.Nodes("general", 2), pod: pt.Pod("db", 1, pt.Mounts("data")),
			bound:  pods{pt.Pod("db", 0, pt.Mounts("data"), pt.On("general-1"))},
			around: objects{pt.Class("fast", "csi"), pt.Claim("data", "fast", corev1.ReadWriteOncePod)},
			want:   "pool general: PersistentVolumeClaim data is ReadWriteOncePod and in use by db-0",
		},
		{
			name: "a scheduling gate holds a pod that would fit", nodes: pt.Nodes("general", 1),
			pod:  pt.Pod("web", 0, func(p *scheduling.Pod) { p.Spec.SchedulingGates = []corev1.PodSchedulingGate{{Name: "quota"}} }),
			want: "held by scheduling gate quota",
		},
		{
			name: "a DaemonSet's pod is explained for its own node", nodes: twoPools(), pod: pt.Pod("agent", 0, pt.DaemonOn("general-2"), pt.CPU("1")),
			bound: pods{pt.Pod("web", 0, pt.CPU("3500m"), pt.On("general-2"))},
			want:  "pool general (general-2): requests 1 cpu but it has 500m free of 4",
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			filters := newFilters(t, c.nodes, c.bound, c.around)
			fits, err := filters.Fits(t.Context(), c.pod.Pod)
			require.NoError(t, err)
			assert.False(t, fits)
			reason, err := filters.Explain(t.Context(), c.pod.Pod)
			require.NoError(t, err)
			assert.Equal(t, c.want, reason)
		})
	}
}

func TestUnlikePodsGetTheirOwnAnswers(t *testing.T) {
	filters := newFilters(t, pt.Nodes("general", 1), pods{pt.Pod("db", 0, pt.Avoids(pt.Host, "web"), pt.On("general-1"))},
		objects{pt.Class("fast", "csi"), pt.Claim("data", "fast", corev1.ReadWriteOnce)})
	var got []bool
	for _, pod := range (pods{pt.Pod("api", 0), pt.Pod("web", 0), pt.Pod("api", 1, pt.Mounts("data")), pt.Pod("api", 2, pt.Mounts("lost"))}) {
		fits, err := filters.Fits(t.Context(), pod.Pod)
		require.NoError(t, err)
		got = append(got, fits)
	}
	assert.Equal(t, []bool{true, false, true, false}, got)
}

func TestFitsByPreemption(t *testing.T) {
	never := func(p *scheduling.Pod) { p.Spec.PreemptionPolicy = new(corev1.PreemptNever) }
	filters := newFilters(t, twoPools()[1:], pods{pt.Pod("batch", 0, pt.CPU("3"), pt.Priority(5), pt.On("general-2"))}, nil)
	for name, c := range map[string]struct {
		pod  scheduling.Pod
		want bool
	}{
		"a higher priority frees resources":        {pt.Pod("web", 0, pt.CPU("2"), pt.Priority(6)), true},
		"a higher priority removes a repelled pod": {pt.Pod("web", 0, pt.Avoids(pt.Zone, "batch"), pt.Priority(6)), true},
		"an equal priority frees nothing":          {pt.Pod("web", 0, pt.CPU("2"), pt.Priority(5)), false},
		"a pod that never preempts frees nothing":  {pt.Pod("web", 0, pt.CPU("2"), pt.Priority(6), never), false},
		"no priority removes a taint":              {pt.Pod("web", 0, pt.Selects("pool", "db"), pt.Priority(6)), false},
	} {
		t.Run(name, func(t *testing.T) {
			fits, err := filters.FitsByPreemption(t.Context(), c.pod.Pod)
			require.NoError(t, err)
			assert.Equal(t, c.want, fits)
		})
	}
}

func TestKubeletRefusal(t *testing.T) {
	nodes := slices.Concat(twoPools(), pt.Tainted(corev1.TaintEffectNoExecute, pt.Nodes("edge", 1)))
	around := objects{pt.Class("fast", "csi"), pt.Claim("data", "fast", corev1.ReadWriteOnce)}
	for name, c := range map[string]struct {
		pod  scheduling.Pod
		want string
	}{
		"a NoSchedule taint is not the kubelet's concern": {pt.Pod("web", 0, pt.On("db-1")), ""},
		"a pod does not stand in its own way":             {pt.Pod("web", 0, pt.On("db-1"), pt.CPU("3"), pt.Port(80)), ""},
		"a NoExecute taint refuses": {
			pt.Pod("web", 0, pt.On("edge-1")), "nodeName edge-1 (pool edge): untolerated taint dedicated=edge:NoExecute",
		},
		"a selector refuses": {
			pt.Pod("web", 0, pt.On("db-1"), pt.Selects("pool", "general")), "nodeName db-1 (pool db): nodeSelector wants pool=general but it has pool=db",
		},
		"a waiting claim is never bound": {
			pt.Pod("web", 0, pt.On("db-1"), pt.Mounts("data")),
			"nodeName db-1 (pool db): PersistentVolumeClaim data waits for the scheduler, which nodeName bypasses",
		},
		"an unknown node is named": {pt.Pod("web", 0, pt.On("worker")), "nodeName worker names no node; the nodes are general-1, general-2, db-1 and 1 more"},
	} {
		t.Run(name, func(t *testing.T) {
			refusal, err := newFilters(t, nodes, pods{c.pod}, around).KubeletRefusal(t.Context(), c.pod.Pod)
			require.NoError(t, err)
			assert.Equal(t, c.want, refusal)
		})
	}
}

func TestACancelledQuestionGetsNoAnswer(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := newFilters(t, twoPools(), nil, nil).Fits(ctx, pt.Pod("web", 0).Pod)
	require.ErrorIs(t, err, context.Canceled)
}

func fullCluster(count int) (nodes []scheduling.Node, bound pods) {
	nodes = pt.Nodes("general", count, "a", "b", "c")
	for i, node := range nodes {
		bound = append(bound, pt.Pod("web", i, pt.Avoids(pt.Host, "web"), pt.On(node.Name)))
	}
	return nodes, bound
}

func TestExplainStaysShortOnAThousandNodes(t *testing.T) {
	nodes, bound := fullCluster(1000)
	reason, err := newFilters(t, nodes, bound, nil).Explain(t.Context(), pt.Pod("web", 1000, pt.Avoids(pt.Host, "web")).Pod)
	require.NoError(t, err)
	assert.Equal(t, "pool general: its anti-affinity (app=web) on kubernetes.io/hostname keeps it from web-0, web-1, web-2 and 997 more", reason)
}

func BenchmarkNewFilters(b *testing.B) {
	nodes, bound := fullCluster(6)
	for b.Loop() {
		newFilters(b, nodes, bound, nil)
	}
}

func BenchmarkExplainAThousandPodsOnAThousandNodes(b *testing.B) {
	nodes, bound := fullCluster(1000)
	for b.Loop() {
		filters := newFilters(b, nodes, bound, nil)
		for i := range 1000 {
			_, err := filters.Explain(b.Context(), pt.Pod("web", 1000+i, pt.Avoids(pt.Host, "web")).Pod)
			require.NoError(b, err)
		}
	}
}
