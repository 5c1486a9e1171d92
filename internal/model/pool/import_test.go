package pool_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
	corev1 "k8s.io/api/core/v1"
	"pgregory.net/rapid"
	"sigs.k8s.io/yaml"

	"github.com/podfit/podfit/internal/model/pool"
	"github.com/podfit/podfit/internal/model/result"
)

func sample(t *testing.T, cloud string) []byte {
	t.Helper()
	data, err := os.ReadFile("testdata/" + cloud + ".json")
	require.NoError(t, err)
	return data
}

// imported reads the import's output back, as a suite would.
func imported(t *testing.T, list []byte) (string, []pool.Pool) {
	t.Helper()
	text, err := pool.Import("list", list)
	require.NoError(t, err)
	pools, err := pool.Read(write(t, string(text)))
	require.NoError(t, err)
	return string(text), pools
}

func outline(pools []pool.Pool) []string {
	var lines []string
	for _, p := range pools {
		line := fmt.Sprint(p.Name, " ", p.Count, " ", p.Zones)
		for _, taint := range p.Taints {
			line += " " + pool.FormatTaint(taint)
		}
		lines = append(lines, line)
	}
	return lines
}

func TestImportMakesAFewPoolsOfACloudsNodes(t *testing.T) {
	for cloud, want := range map[string][]string{
		"eks": {
			"general 4 [eu-west-1b eu-west-1a eu-west-1c]", "gpu-workers 1 [eu-west-1a] nvidia.com/gpu=true:NoSchedule",
			"spot-c7g-xlarge 1 [eu-west-1c]", "spot-m7g-large 1 [eu-west-1a]",
		},
		"gke": {
			"db 4 [europe-west1-b europe-west1-c europe-west1-b] dedicated=db:NoSchedule",
			"default-pool 3 [europe-west1-b europe-west1-c europe-west1-d]",
		},
		"aks": {
			"system 2 [westeurope-1 westeurope-2] CriticalAddonsOnly=true:NoSchedule",
			"user 2 [0] kubernetes.azure.com/scalesetpriority=spot:NoSchedule", "win 1 [0]",
		},
	} {
		t.Run(cloud, func(t *testing.T) {
			text, pools := imported(t, sample(t, cloud))
			assert.Equal(t, want, outline(pools))

			nodes, err := pool.ParseNodeList(cloud, sample(t, cloud))
			require.NoError(t, err)
			for _, node := range nodes {
				for _, secret := range []string{node.Name, string(node.UID), node.Status.Addresses[0].Address, "private-cluster"} {
					assert.NotContains(t, text, secret)
				}
			}
			assert.NotRegexp(t, `[0-9a-f]{16}|[0-9a-f]{8}-[0-9a-f]{4}-`, text, "no id is left")
		})
	}
}

func TestImportKeepsWhatSteersAPod(t *testing.T) {
	text, pools := imported(t, sample(t, "eks"))
	node := pools[0].Nodes()[1]
	assert.Equal(t, map[string]string{
		"kubernetes.io/hostname": "general-2", "kubernetes.io/os": "linux", "beta.kubernetes.io/os": "linux", "kubernetes.io/arch": "amd64",
		"node.kubernetes.io/instance-type": "m6i.large", "eks.amazonaws.com/nodegroup": "general", "eks.amazonaws.com/capacityType": "ON_DEMAND",
		"topology.kubernetes.io/region": "eu-west-1", "topology.kubernetes.io/zone": "eu-west-1a",
		"topology.ebs.csi.aws.com/zone": "eu-west-1a", "failure-domain.beta.kubernetes.io/zone": "eu-west-1a",
		"beta.kubernetes.io/arch": "amd64",
	}, node.Labels)
	assert.Equal(t, "1930m", node.Status.Allocatable.Cpu().String(), "allocatable, not capacity")
	assert.Equal(t, "7134168Ki", node.Status.Allocatable.Memory().String(), "the least of the pool")
	assert.Contains(t, pools[1].Capacity, corev1.ResourceName("nvidia.com/gpu"))
	assert.Equal(t, "arm64", pools[2].Labels[corev1.LabelArchStable])
	assert.Contains(t, text, "#   alpha.eksctl.io/instance-id\n")
	assert.Contains(t, text, "#   node.kubernetes.io/unschedulable\n")
}

func TestImportIsTheSameForEveryFormOfAList(t *testing.T) {
	list := sample(t, "eks")
	want, pools := imported(t, list)
	asYAML, err := yaml.JSONToYAML(list)
	require.NoError(t, err)
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().Bytes([]byte(strings.ReplaceAll(string(asYAML), "\n", "\r\n")))
	require.NoError(t, err)
	nodes, err := pool.ParseNodeList("eks", list)
	require.NoError(t, err)
	slices.Reverse(nodes)
	reversed, err := json.Marshal(map[string]any{"kind": "NodeList", "items": nodes})
	require.NoError(t, err)

	for name, form := range map[string][]byte{"YAML": asYAML, "UTF-16": utf16, "a BOM": append([]byte("\ufeff"), list...), "another order": reversed} {
		got, _ := imported(t, form)
		assert.Equal(t, want, got, name)
		direct, err := pool.Read(write(t, string(form)))
		require.NoError(t, err, name)
		assert.Equal(t, outline(pools), outline(direct), "a suite may name the list itself: %s", name)
	}
}

// bareMetal writes n nodes, with the node's number in place of each # in its labels and allocatable resources.
func bareMetal(n int, labels, allocatable string) []byte {
	var list strings.Builder
	for i := range n {
		node := "---\nkind: Node\nmetadata: {name: metal-#, labels: {" + labels + "}}\nstatus: {allocatable: {" + allocatable + "}}\n"
		list.WriteString(strings.ReplaceAll(node, "#", fmt.Sprint(i+1)))
	}
	return []byte(list.String())
}

func TestImportOfNodesWithNoPlatform(t *testing.T) {
	for name, c := range map[string]struct {
		list []byte
		want []string
	}{
		"a label that repeats the name is dropped": {bareMetal(2, "example.com/lvm: vg-metal-#", ""), []string{"general 2 []"}},
		"a label called an id is dropped":          {bareMetal(2, "example.com/asset-id: a#", ""), []string{"general 2 []"}},
		"a label that differs on many is dropped":  {bareMetal(6, "example.com/tag: a#", ""), []string{"general 6 []"}},
		"a few racks are kept":                     {bareMetal(2, "rack: r#", ""), []string{"general 1 []", "general-2 1 []"}},
		"machines of two sizes stay apart":         {bareMetal(2, "", "cpu: '#'"), []string{"general 1 []", "general-2 1 []"}},
		"a role names the pool":                    {bareMetal(2, "node-role.kubernetes.io/control-plane: ''", ""), []string{"control-plane 2 []"}},
		"a reserved name is avoided":               {bareMetal(1, "pool: each", ""), []string{"each-2 1 []"}},
		"the beta label gives the zone":            {bareMetal(2, "failure-domain.beta.kubernetes.io/zone: z#", ""), []string{"general 2 [z1 z2]"}},
	} {
		t.Run(name, func(t *testing.T) {
			_, pools := imported(t, c.list)
			assert.Equal(t, c.want, outline(pools))
		})
	}
}

func TestImportKeepsEachZonesShare(t *testing.T) {
	if seed := flag.Lookup("rapid.seed"); seed.Value.String() == seed.DefValue {
		require.NoError(t, seed.Value.Set("1"))
	}
	rapid.Check(t, func(r *rapid.T) {
		zones := rapid.SliceOfN(rapid.SampledFrom([]string{"a", "b", "c"}), 1, 20).Draw(r, "zones")
		var list []byte
		for _, zone := range zones {
			list = append(list, bareMetal(1, "topology.kubernetes.io/zone: "+zone, "")...)
		}
		_, pools := imported(t, list)
		require.Len(r, pools, 1)
		var got []string
		for _, node := range pools[0].Nodes() {
			got = append(got, node.Labels[corev1.LabelTopologyZone])
		}
		assert.ElementsMatch(r, zones, got)
	})
}

func TestImportRefuses(t *testing.T) {
	for name, c := range map[string]struct{ list, want string }{
		"nothing":         {"", "list: holds no node"},
		"kubectl's table": {"NAME STATUS\nn1 Ready\n", "expected the output of `kubectl get nodes -o json`"},
		"a cut-off file":  {`{"kind": "List", "items": [{`, "not valid"},
		"a bad label":     {string(bareMetal(1, "a: b c", "")), `label a has the invalid value "b c"`},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := pool.Import("list", []byte(c.list))
			require.ErrorContains(t, err, c.want)
			assert.True(t, result.IsBadInput(err))
		})
	}
}
