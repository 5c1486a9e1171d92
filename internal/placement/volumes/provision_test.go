package volumes

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"
)

const defaultAnnotation = "annotations: {storageclass.kubernetes.io/is-default-class: 'true'}"

// fromYAML reads the entries of a flow mapping.
func fromYAML[T any](t *testing.T, entries string) *T {
	t.Helper()
	object := new(T)
	require.NoError(t, yaml.UnmarshalStrict([]byte("{"+entries+"}"), object))
	return object
}

func describe(object client.Object) string {
	switch typed := object.(type) {
	case *storagev1.StorageClass:
		return "StorageClass " + typed.Name
	case *corev1.PersistentVolume:
		if typed.Spec.NodeAffinity == nil {
			return "PersistentVolume for any node"
		}
		domain := typed.Spec.NodeAffinity.Required.NodeSelectorTerms[0].MatchExpressions[0]
		return fmt.Sprintf("PersistentVolume for %s=%s", domain.Key, domain.Values[0])
	}
	return ""
}

// twoZones has a node in each of the zones a and b, a StorageClass of each kind, and one PersistentVolume.
func twoZones(t *testing.T) known {
	t.Helper()
	const waits = ", volumeBindingMode: WaitForFirstConsumer"
	allows := func(zone string) string {
		return ", allowedTopologies: [{matchLabelExpressions: [{key: topology.kubernetes.io/zone, values: [" + zone + "]}]}]"
	}
	cluster := known{classes: map[client.ObjectKey]*storagev1.StorageClass{}, nodes: map[client.ObjectKey]*corev1.Node{}}
	for name, entries := range map[string]string{
		"disk":      "provisioner: ebs.csi.aws.com" + waits,
		"local":     "provisioner: rancher.io/local-path" + waits,
		"shared":    "provisioner: efs.csi.aws.com",
		"immediate": "provisioner: ebs.csi.aws.com",
		"only-b":    "provisioner: ebs.csi.aws.com" + allows("b"),
		"only-c":    "provisioner: ebs.csi.aws.com" + allows("c"),
		"static":    "provisioner: kubernetes.io/no-provisioner",
	} {
		class := fromYAML[storagev1.StorageClass](t, entries)
		class.Name = name
		Adopt(class, name == "static")
		cluster.classes[client.ObjectKey{Name: name}] = class
	}
	for _, zone := range []string{"a", "b"} {
		node := &corev1.Node{}
		node.Labels = map[string]string{corev1.LabelTopologyZone: zone, corev1.LabelHostname: "node-" + zone}
		cluster.nodes[client.ObjectKey{Name: "node-" + zone}] = node
	}
	cluster.volumes = append(cluster.volumes, fromYAML[corev1.PersistentVolume](t,
		"metadata: {name: given}, spec: {storageClassName: static, capacity: {storage: 1Gi}, accessModes: [ReadWriteOnce]}, status: {phase: Pending}"))
	return cluster
}

func TestWhatAPersistentVolumeClaimNeeds(t *testing.T) {
	const (
		onNodeB = "annotations: {volume.kubernetes.io/selected-node: node-b}"
		inZone  = "PersistentVolume for topology.kubernetes.io/zone="
	)
	for name, c := range map[string]struct {
		metadata, spec, declared string
		creates                  string
		binds                    bool
	}{
		"with no class it needs a default one":              {creates: "StorageClass podfit-default", binds: true},
		"it waits for a default class that the input has":   {declared: defaultAnnotation},
		"a class that nothing defines is made for it":       {spec: "storageClassName: fast", creates: "StorageClass fast", binds: true},
		"it waits for a class that the input has":           {spec: "storageClassName: fast", declared: "name: fast"},
		"with the empty class nothing is provisioned":       {spec: "storageClassName: ''"},
		"it waits for the scheduler to select a node":       {spec: "storageClassName: disk"},
		"its disk is made in the zone of the selected node": {metadata: onNodeB, spec: "storageClassName: disk", creates: inZone + "b", binds: true},
		"its local volume is made on the selected node": {
			metadata: onNodeB, spec: "storageClassName: local", creates: "PersistentVolume for kubernetes.io/hostname=node-b", binds: true,
		},
		"its file system is made for every node": {spec: "storageClassName: shared", creates: "PersistentVolume for any node", binds: true},
		"an Immediate disk takes the zone of its ordinal": {
			metadata: "name: data-db-1", spec: "storageClassName: immediate", creates: inZone + "b", binds: true,
		},
		"Immediate disks go round the zones": {
			metadata: "name: data-db-2", spec: "storageClassName: immediate", creates: inZone + "a", binds: true,
		},
		"an Immediate disk keeps to allowedTopologies":        {spec: "storageClassName: only-b", creates: inZone + "b", binds: true},
		"no disk is made where allowedTopologies has no node": {spec: "storageClassName: only-c"},
		"it takes a volume that is not marked Available yet":  {spec: "storageClassName: static", binds: true},
		"it takes no volume that is too small":                {spec: "storageClassName: static, resources: {requests: {storage: 2Gi}}"},
		"it takes no volume that lacks its access mode":       {spec: "storageClassName: static, accessModes: [ReadWriteMany]"},
		"the volume that it names need not meet its selector": {
			spec: "storageClassName: static, volumeName: given, selector: {matchLabels: {a: b}}", binds: true,
		},
		"nothing stands in for a volume that it names": {spec: "storageClassName: immediate, volumeName: absent"},
	} {
		t.Run(name, func(t *testing.T) {
			cluster := twoZones(t)
			if c.declared != "" {
				cluster.declared = append(cluster.declared, fromYAML[storagev1.StorageClass](t, "metadata: {"+c.declared+"}"))
			}
			created, binds := cluster.needs(fromYAML[corev1.PersistentVolumeClaim](t, "metadata: {"+c.metadata+"}, spec: {"+c.spec+"}"))
			assert.Equal(t, c.creates, describe(created))
			assert.Equal(t, c.binds, binds)
		})
	}
}
