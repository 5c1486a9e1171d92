package pool_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/podfit/podfit/internal/model/pool"
	"github.com/podfit/podfit/internal/model/result"
)

func write(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "nodes.yaml")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func names(nodes []*corev1.Node) []string {
	var all []string
	for _, node := range nodes {
		all = append(all, node.Name)
	}
	return all
}

func TestNodesFollowTheirPool(t *testing.T) {
	nodes, err := readNodes(write(t, `
db:
  count: 3
  zones: [a, 2]
  labels: {kubernetes.io/arch: arm64, ssd: true, version: 1.10, node-role.kubernetes.io/db: }
  taints: ["dedicated=db:NoSchedule", "dedicated:NoExecute"]
  capacity: {cpu: 0.5, disk: 20Gi, example.com/gpu: 2}`))
	require.NoError(t, err)
	require.Equal(t, []string{"db-1", "db-2", "db-3"}, names(nodes))
	assert.Equal(t, map[string]string{
		"kubernetes.io/hostname": "db-2", "kubernetes.io/os": "linux", "kubernetes.io/arch": "arm64",
		"beta.kubernetes.io/os": "linux", "beta.kubernetes.io/arch": "arm64",
		"topology.kubernetes.io/zone": "2", "ssd": "true", "version": "1.10", "node-role.kubernetes.io/db": "",
	}, nodes[1].Labels)
	assert.Equal(t, "a", nodes[2].Labels[corev1.LabelTopologyZone])
	assert.Equal(t, []corev1.Taint{{Key: "dedicated", Value: "db", Effect: "NoSchedule"}, {Key: "dedicated", Effect: "NoExecute"}}, nodes[0].Spec.Taints)

	room := nodes[0].Status.Allocatable
	assert.Equal(t, nodes[0].Status.Capacity, room)
	assert.Equal(t, "500m", room.Cpu().String())
	assert.Equal(t, "20Gi", room.StorageEphemeral().String())
	assert.EqualValues(t, 2, room.Name("example.com/gpu", resource.DecimalSI).Value())
	assert.Greater(t, room.Pods().Value(), int64(150_000), "one node holds the most pods that Kubernetes supports")
	assert.Greater(t, room.Memory().Value()*100, room.Memory().Value(), "scoring multiplies by 100, which must not overflow")
}

func TestZonesAreThoseWithANode(t *testing.T) {
	assert.Equal(t, []string{"a", "b", "z"}, pool.Zones([]pool.Pool{
		{Count: 1, Labels: map[string]string{corev1.LabelTopologyZone: "z"}},
		{Count: 2, Zones: []string{"b", "a", "c"}},
		{Count: 5, Zones: []string{"a"}},
	}))
}

func TestReadNodesTakesEachForm(t *testing.T) {
	for name, c := range map[string]struct {
		text string
		want []string
	}{
		"pools keep their order":     {"z: {count: 2}\na:", []string{"z-1", "z-2", "a-1"}},
		"pools under nodes":          {"version: 1\nnodes: {a: {count: 1}}", []string{"a-1"}},
		"a whole suite":              {"version: 1\nsource: x\nnodes: {a: {}}\ncases: []", []string{"a-1"}},
		"a pool that is named nodes": {"nodes: {count: 2}", []string{"nodes-1", "nodes-2"}},
		"a label that says kind":     {"a: {labels: {kind: Node}}", []string{"a-1"}},
		"kubectl's JSON":             {`{"items": [{"apiVersion": "v1", "kind": "Node", "metadata": {"name": "x"}}], "kind": "List"}`, []string{"x"}},
		"the API's NodeList":         {`{"kind": "NodeList", "items": [{"metadata": {"name": "x"}}]}`, []string{"x"}},
		"one node to a document":     {"kind: Node\nmetadata: {name: x}\n---\n---\nkind: Node\nmetadata: {name: z}", []string{"x", "z"}},
	} {
		t.Run(name, func(t *testing.T) {
			nodes, err := readNodes(write(t, c.text))
			require.NoError(t, err)
			assert.Equal(t, c.want, names(nodes))
		})
	}
}

func TestReadNodesDropsPassingTaints(t *testing.T) {
	nodes, err := readNodes(write(t, `kind: Node
metadata: {name: x}
spec: {taints: [{key: node.kubernetes.io/unschedulable, effect: NoSchedule}, {key: dedicated, effect: NoSchedule}]}`))
	require.NoError(t, err)
	assert.Equal(t, []corev1.Taint{{Key: "dedicated", Effect: "NoSchedule"}}, nodes[0].Spec.Taints)
}

func TestReadNodesRefuses(t *testing.T) {
	for name, c := range map[string]struct{ text, want string }{
		"a mistyped key":              {"a:\n  taint: []", `:2: unknown key "taint" in pool "a"; did you mean "taints"?`},
		"a pool written twice":        {"a: {}\na: {}", `:2: "a" is written twice in the file, first on line 1`},
		"a pool outside nodes":        {"nodes: {a: {}}\nb: {}", `:2: unknown key "b"`},
		"a count for a pool":          {"a: 3", `pool "a" must be a mapping, not "3"`},
		"no nodes":                    {"a: {count: 0}", "count is 0, so the pool would never have a node"},
		"half a node":                 {"a: {count: 1.5}", "count must be a whole number"},
		"too many nodes":              {"a: {count: 6000}\nb: {count: 6000}", "12000 nodes, more than the limit of 10000"},
		"no pool":                     {"{}", "holds no pool"},
		"a name unfit for a node":     {"My_Pool: {}", `pool name "My_Pool" cannot start a node's name`},
		"the name each":               {"each: {}", `cannot be named "each"`},
		"a bad label key":             {"a: {labels: {a b: c}}", `label key "a b" is not valid`},
		"a bad label value":           {"a: {labels: {a: b c}}", `label a has the invalid value "b c"`},
		"zones in one word":           {"a:\n  zones: a, b", `zone "a, b" is no valid label value`},
		"zones given twice over":      {"a: {zones: [a], labels: {topology.kubernetes.io/zone: b}}", "sets both zones and the label"},
		"zone labels with no zones":   {"a: {zoneLabels: [b]}", "zoneLabels needs zones"},
		"a zone label that is fixed":  {"a: {zones: [a], zoneLabels: [b], labels: {b: c}}", "both zoneLabels and labels"},
		"a taint with no effect":      {"a: {taints: [a=b]}", `taint "a=b" has no effect`},
		"a mistyped effect":           {"a: {taints: ['a=b:noschedule']}", `did you mean "NoSchedule"?`},
		"a taint's removal":           {"a: {taints: ['a=b:NoSchedule-']}", `unknown effect "NoSchedule-"`},
		"a taint with no key":         {"a: {taints: ['=b:NoSchedule']}", "is not key=value:Effect"},
		"a taint as an object":        {"a: {taints: [{key: a}]}", `must be text such as "dedicated=db:NoSchedule"`},
		"one taint with two values":   {"a: {taints: ['a=b:NoSchedule', 'a=c:NoSchedule']}", "repeats the key and effect"},
		"a mistyped resource":         {"a: {capacity: {cpus: 1}}", `did you mean "cpu"?`},
		"a device with no domain":     {"a: {capacity: {gpu: 1}}", `"gpu"; name a device as its pods do, with a domain, as in nvidia.com/gpu`},
		"a unit that does not exist":  {"a: {capacity: {memory: 32GB}}", `capacity memory must be a quantity such as 8, 500m or 32Gi, not "32GB"`},
		"a resource with no amount":   {"a: {capacity: {pods: }}", "has no value; it must be a quantity"},
		"a negative quantity":         {"a: {capacity: {cpu: -1}}", "must be a quantity"},
		"an exponent that never ends": {"a: {capacity: {cpu: 1e-999999999}}", "must be a quantity"},
		"a quantity that overflows":   {"a: {capacity: {memory: 4Ei}}", "at most 8Pi"},
		"half a device":               {"a: {capacity: {example.com/gpu: 0.5}}", "must be a whole number"},
		"a list of pods":              {"kind: List\nitems: [{kind: Pod, metadata: {name: x}}]", `holds an object of kind "Pod"`},
		"an empty list":               {"kind: List\nitems: []", "holds no node"},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := readNodes(write(t, c.text))
			require.ErrorContains(t, err, c.want)
			assert.True(t, result.IsBadInput(err))
		})
	}
}

func FuzzParseTaint(f *testing.F) {
	for _, seed := range []string{"a=b:NoSchedule", "example.com/a:NoExecute", "a=:PreferNoSchedule", "a:NoSchedule-", "a=b=c:d:"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		taint, err := pool.ParseTaint(text)
		if err != nil {
			return
		}
		again, err := pool.ParseTaint(pool.FormatTaint(taint))
		require.NoError(t, err)
		assert.Equal(t, taint, again)
	})
}

func readNodes(path string) ([]*corev1.Node, error) {
	pools, err := pool.ReadKnown(path)
	return pool.Nodes(pools), err
}
