package runner

import (
	"strings"
	"testing"

	"github.com/podfit/podfit/internal/model/result"
)

const (
	twoNodesInOneZone = `{general: {count: 2, zones: [a]}}`
	linuxAndWindows   = `{linux: {count: 1}, windows: {count: 1, labels: {kubernetes.io/os: windows}}}`
)

func claim(name, fields string) string {
	return object("v1 PersistentVolumeClaim", name, "spec: "+claimSpec(fields))
}

func storageClass(name, provisioner string) string {
	return object("storage.k8s.io/v1 StorageClass", name, "volumeBindingMode: WaitForFirstConsumer\nprovisioner: "+provisioner)
}

func TestADiskIsOnOneNodeAtATime(t *testing.T) {
	staticVolume := func(source string) string {
		return object("v1 PersistentVolume", "pv", "spec: {storageClassName: s, accessModes: [ReadWriteOnce], capacity: {storage: 1Gi}, "+source+"}")
	}
	apart := deployment("web", "replicas: 2", mounts("c"), apartFrom("web"))
	tell(t, []story{{
		name: "a replica on a second node never starts", nodes: twoNodesInOneZone,
		release: []string{claim("c", ""), apart}, rest: `expect: [{pods: "*", minReady: 2}]`,
		fails: []string{"scheduled Deployment/web", "minReady Deployment/web"}, says: []string{"Multi-Attach"},
	}, {
		name: "replicas that are free to part fail wherever they land", nodes: twoNodesInOneZone,
		release: []string{claim("c", ""), deployment("web", "replicas: 2", mounts("c"),
			strings.NewReplacer("required", "preferred", "[{", "[{weight: 100, podAffinityTerm: {", "}]", "}}]").Replace(beside("web")))},
		fails: []string{"scheduled Deployment/web"}, says: []string{"ReadWriteOnce"},
	}, {
		name: "replicas that are kept together share it", nodes: twoNodesInOneZone,
		release: []string{claim("c", ""), deployment("web", "replicas: 2", mounts("c"), beside("web"))},
	}, {
		name: "a hook waits for the release's disk", nodes: twoNodesInOneZone,
		release: []string{claim("c", ""), deployment("web", "", mounts("c")), hook("post-install", 0, job("j", "", mounts("c"), apartFrom("web")))},
		fails:   []string{"scheduled Job/j"}, says: []string{"Multi-Attach"},
	}, {
		name: "a finished pod gives it up", nodes: twoNodesInOneZone,
		release: []string{claim("c", ""), job("j", "completions: 2, parallelism: 2", mounts("c"), apartFrom("j"))},
	}, {
		name: "a surging rollout hangs", nodes: twoNodesInOneZone,
		release: []string{claim("c", ""), deployment("web", "", mounts("c"), apartFrom("web"))},
		rest:    `then: [{rollout: "*"}]`, fails: []string{"rollout Deployment/web"}, says: []string{"Multi-Attach"},
	}, {
		name: "the disk follows a pod that is replaced", nodes: twoNodesInOneZone,
		release: []string{claim("c", ""), deployment("web", "strategy: {type: Recreate}", mounts("c"))},
		rest:    `then: [{rollout: "*"}, {drain: each, expect: [{pods: "*", minReady: 1}]}]`,
	}, {
		name: "a CSI volume of the input is a disk", nodes: twoNodesInOneZone,
		release: []string{staticVolume("csi: {driver: ebs.csi.aws.com, volumeHandle: v}"), claim("c", "storageClassName: s"), apart},
		fails:   []string{"scheduled Deployment/web"},
	}, {
		name: "an NFS volume is not", nodes: twoNodesInOneZone,
		release: []string{staticVolume("nfs: {server: s, path: /}"), claim("c", "storageClassName: s"), apart},
	}, {
		name:    "a ReadWriteMany volume is in no zone",
		release: []string{strings.Replace(claim("c", ""), "Once", "Many", 1), apart},
		rest:    `expect: [{pods: "*", minZones: 2, minReady: 2}]`,
	}, {
		name: "a cloud disk is not taken to provide one", status: result.Skipped,
		release: []string{storageClass("s", "ebs.csi.aws.com"), strings.Replace(claim("c", "storageClassName: s"), "Once", "Many", 1), apart},
	}, {
		name: "a local-path volume stays on its node", nodes: twoNodesInOneZone,
		release: []string{storageClass("s", "rancher.io/local-path"), statefulSet("db", claimTemplate("storageClassName: s"))},
		rest:    `then: [{drain: each, expect: [{pods: "*", minReady: 1}]}]`, fails: []string{"minReady StatefulSet/db"},
	}})
}

func TestANodeMayNotKeepAPod(t *testing.T) {
	const spot = `spot: {count: 1, taints: ["spot=true:NoExecute"]}`
	toleratesFor := func(seconds string) string {
		return "tolerations: [{key: spot, operator: Exists, effect: NoExecute, tolerationSeconds: " + seconds + "}]"
	}
	tell(t, []story{{
		name:    "the kubelet rejects another system's pod",
		release: []string{deployment("web", "", "os: {name: windows}"), job("j", "", "os: {name: windows}")},
		fails:   []string{"scheduled Deployment/web", "scheduled Job/j"}, says: []string{"spec.os.name is windows"},
	}, {
		name: "wherever the scheduler happened to put it", nodes: linuxAndWindows,
		release: []string{deployment("a", "", "os: {name: windows}"), deployment("b", "", "os: {name: linux}")},
		fails:   []string{"scheduled Deployment/a", "scheduled Deployment/b"},
	}, {
		name: "unless it selects its system", nodes: linuxAndWindows,
		release: []string{deployment("web", "", "os: {name: windows}", "nodeSelector: {kubernetes.io/os: windows}")},
	}, {
		name: "a toleration runs out", nodes: "{" + spot + "}",
		release: []string{deployment("web", "", toleratesFor("60"))},
		fails:   []string{"scheduled Deployment/web"}, says: []string{"spot=true:NoExecute", "tolerationSeconds is 60"},
	}, {
		name: "also on a pool that the pod merely may go to", nodes: "{general: {count: 3}, " + spot + "}",
		release: []string{deployment("web", "", toleratesFor("60"))},
		fails:   []string{"scheduled Deployment/web"},
	}, {
		name: "a Job ends in time, unless it has none", nodes: "{" + spot + "}",
		release: []string{job("slow", "", toleratesFor("60")), job("never", "", toleratesFor("0"))},
		fails:   []string{"scheduled Job/never"},
	}, {
		name:    "a pod that tolerates a lost node for ever is not replaced, and is Ready once the node is back",
		release: []string{deployment("web", "", "tolerations: [{key: node.kubernetes.io/unreachable, operator: Exists, effect: NoExecute}]")},
		rest:    `then: [{loseZone: each, expect: [{pods: "*", minReady: 1}]}]`,
		fails:   []string{"minReady Deployment/web"},
	}, {
		name:    "the kubelet passes over a resource that its node does not know",
		release: []string{barePod("p", "nodeName: general-1", asksFor("example.com/dongle: 1"))},
	}})
}
