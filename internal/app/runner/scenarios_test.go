package runner

import (
	"os"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/require"

	"github.com/podfit/podfit/internal/model/result"
)

const hostPort = `containers: [{name: main, image: app, ports: [{containerPort: 80, hostPort: 8080}]}]`

func budget(name, app, spec string) string {
	return object("policy/v1 PodDisruptionBudget", name, "spec: {selector: {matchLabels: {app: "+app+"}}, "+spec+"}")
}

func TestRollout(t *testing.T) {
	const rollout = `then: [{rollout: "*"}]`
	tell(t, []story{{
		name:    "a surge pod with no node deadlocks",
		release: []string{deployment("web", "replicas: 3", apartFrom("web"))},
		rest:    rollout, fails: []string{"rollout Deployment/web"}, says: []string{"anti-affinity"},
	}, {
		name:    "which a case can expect",
		release: []string{deployment("web", "replicas: 3", apartFrom("web"))},
		rest:    `then: [{rollout: "*", blocked: true, expect: [{pods: "*", minReady: 3}]}]`,
	}, {
		name:    "an expected deadlock that does not come",
		release: []string{deployment("web", "replicas: 2", apartFrom("web"))},
		rest:    `then: [{rollout: "*", blocked: true}]`, fails: []string{"rollout"},
	}, {
		name: "every strategy that frees a node first completes",
		release: []string{
			deployment("a", "replicas: 3, strategy: {type: Recreate}", apartFrom("a")),
			deployment("b", "replicas: 3, minReadySeconds: 60, strategy: {rollingUpdate: {maxUnavailable: 1}}", apartFrom("b")),
			statefulSet("c", "replicas: 3, "+claimTemplate(""), apartFrom("c")),
			statefulSet("d", "replicas: 3, podManagementPolicy: Parallel, updateStrategy: {rollingUpdate: {partition: 1, maxUnavailable: 2}}"),
			workload("DaemonSet", "e", "", hostPort),
			workload("DaemonSet", "f", "updateStrategy: {rollingUpdate: {maxSurge: 1, maxUnavailable: 0}}"),
			job("j", ""),
		},
		rest: rollout,
	}, {
		name:    "a surging DaemonSet is blocked by its own host port",
		release: []string{workload("DaemonSet", "agent", "updateStrategy: {rollingUpdate: {maxSurge: 1, maxUnavailable: 0}}", hostPort)},
		rest:    rollout, fails: []string{"rollout DaemonSet/agent"}, says: []string{"8080"},
	}, {
		name:    "a quota with no room for the surge pod",
		release: []string{deployment("web", "replicas: 2"), object("v1 ResourceQuota", "few", "spec: {hard: {pods: 2}}")},
		rest:    rollout, fails: []string{"rollout Deployment/web"}, says: []string{"exceeded quota: few"},
	}, {
		name:    "a quota that old pods make room in",
		release: []string{deployment("web", "replicas: 4"), object("v1 ResourceQuota", "few", "spec: {hard: {pods: 4}}")},
		rest:    rollout,
	}, {
		name: "a pod's ephemeral claim and finalizer go with it",
		release: []string{statefulSet("db", "replicas: 2", ephemeralVolume),
			strings.Replace(deployment("web", ""), "metadata: {labels", "metadata: {finalizers: [example.com/hold], labels", 1)},
		rest: rollout,
	}, {
		name:    "a mapped resource whose strategy is unknown",
		release: []string{strings.Replace(workload("Rollout", "web", "replicas: 3", apartFrom("web")), "apps/v1", "argoproj.io/v1alpha1", 1)},
		rest:    rollout, status: result.Skipped,
	}, {
		name:    "OnDelete is left out",
		release: []string{statefulSet("db", "updateStrategy: {type: OnDelete}"), deployment("web", "")},
		rest:    rollout, says: []string{"OnDelete"},
	}, {
		name:    "and with nothing else the case is skipped",
		release: []string{statefulSet("db", "updateStrategy: {type: OnDelete}")},
		rest:    rollout, status: result.Skipped,
	}, {
		name:    "a pattern that matches nothing",
		release: []string{deployment("web", "")},
		rest:    `then: [{rollout: Deployment/webb}]`, fails: []string{"pods"},
	}})
}

func TestScale(t *testing.T) {
	tell(t, []story{{
		name:    "each scenario starts afresh",
		release: []string{statefulSet("db", "replicas: 2", apartFrom("db"))},
		rest: `then: [{scale: {pods: "*", replicas: 5}, blocked: true, expect: [{pods: "*", pending: 2}]}, {scale: {pods: "*", replicas: 3}},
  {scale: {pods: "*", replicas: 0}}, {rollout: "*", expect: [{pods: "*", minReady: 2}]}]`,
	}, {
		name:    "past the nodes",
		release: []string{deployment("web", "", hostPort)},
		rest:    `then: [{scale: {pods: Deployment/web, replicas: 4}}]`, fails: []string{"scale Deployment/web"}, says: []string{"8080"},
	}})
}

func TestUpgrade(t *testing.T) {
	const (
		pools   = `{old: {count: 1, zones: [a]}, new: {count: 1, zones: [b]}}`
		upgrade = `then: [{upgrade: {source: next.yaml}}]`
	)
	tell(t, []story{{
		name: "pods move, dropped workloads go and upgrade hooks run", nodes: pools,
		release: []string{
			deployment("web", "", inZone("a")), deployment("gone", "", inZone("b"), hostPort), hook("post-install", 0, job("init", "", inZone("a"))),
		},
		next: []string{deployment("web", "", inZone("b"), hostPort), hook("pre-upgrade", 0, job("migrate", "", inZone("b")))},
		rest: `then: [{upgrade: {source: next.yaml}, expect: [{pods: "*", onlyOn: [new]}]}]`,
	}, {
		name: "a volume holds its pod in the old zone, so the post-upgrade hook never starts", nodes: pools,
		release: []string{statefulSet("db", claimTemplate(""), inZone("a"))},
		next:    []string{statefulSet("db", claimTemplate(""), inZone("b")), hook("post-upgrade", 0, job("unreached", "", inZone("z")))},
		rest:    upgrade, fails: []string{"upgrade StatefulSet/db"}, says: []string{"data-db-0"},
	}, {
		name: "a hook that hangs", nodes: pools,
		release: []string{deployment("web", "")},
		next:    []string{deployment("web", ""), hook("post-upgrade", 0, job("migrate", "", inZone("z")))},
		rest:    upgrade, fails: []string{"upgrade Job/migrate"},
	}, {
		name: "a claim that Helm keeps", nodes: pools,
		release: []string{deployment("web", "", mounts("c")),
			withMetadata("annotations: {helm.sh/resource-policy: keep}", object("v1 PersistentVolumeClaim", "c", "spec: "+claimSpec("")))},
		next: []string{deployment("web", "replicas: 2", mounts("c"))}, rest: upgrade,
	}, {
		name: "OnDelete alone is no pass", nodes: pools,
		release: []string{statefulSet("db", "updateStrategy: {type: OnDelete}")},
		next:    []string{statefulSet("db", "updateStrategy: {type: OnDelete}", inZone("z"))}, rest: upgrade, status: result.Skipped,
	}, {
		name: "an immutable field", nodes: pools,
		release: []string{job("j", "")}, next: []string{job("j", "", inZone("b"))},
		rest: upgrade, fails: []string{"upgrade Job/j"}, says: []string{"immutable"},
	}, {
		name: "a new pod that admission refuses", nodes: pools,
		release: []string{statefulSet("db", "replicas: 2"), workload("DaemonSet", "agent", "")},
		next:    []string{statefulSet("db", "replicas: 2", "priorityClassName: nope"), workload("DaemonSet", "agent", "", "priorityClassName: nope")},
		rest:    upgrade, fails: []string{"upgrade StatefulSet/db", "upgrade DaemonSet/agent"}, says: []string{"nope"},
	}})
}

func TestDrain(t *testing.T) {
	const drain = `then: [{drain: each}]`
	tell(t, []story{{
		name:    "a budget that allows one eviction at a time",
		release: []string{deployment("web", "replicas: 7"), budget("b", "web", "maxUnavailable: 1"), workload("DaemonSet", "agent", ""), barePod("p")},
		rest:    `then: [{drain: each, expect: [{pods: Deployment/web, minReady: 7}]}]`,
	}, {
		name:    "one that allows none",
		release: []string{deployment("web", "replicas: 2"), budget("strict", "web", "minAvailable: 2")},
		rest:    drain, fails: []string{"drain Deployment/web"}, says: []string{"PodDisruptionBudget/strict needs 2 healthy and has 2"},
	}, {
		name:    "two budgets on one pod",
		release: []string{deployment("web", "replicas: 2"), budget("one", "web", "maxUnavailable: 1"), budget("two", "web", "maxUnavailable: 1")},
		rest:    drain, fails: []string{"drain Deployment/web"}, says: []string{"PodDisruptionBudget/one and PodDisruptionBudget/two"},
	}, {
		name:    "a budget that also selects a Job's pod cannot count",
		release: []string{deployment("web", "replicas: 2"), job("web", ""), budget("b", "web", "maxUnavailable: 1")},
		rest:    drain, fails: []string{"drain Deployment/web"}, says: []string{"cannot count its pods"},
	}, {
		name:    "an evicted pod with nowhere to go uses up the budget",
		release: []string{deployment("web", "replicas: 2", inZone("a")), budget("b", "web", "maxUnavailable: 1")},
		rest:    drain, fails: []string{"drain Deployment/web"}, says: []string{"is Pending"},
	}, {
		name:    "expectations are judged while the node is cordoned",
		release: []string{statefulSet("db", "replicas: 3, "+claimTemplate(""), apartFrom("db")), budget("b", "db", "maxUnavailable: 1")},
		rest:    `then: [{drain: general, expect: [{pods: "*", minReady: 2}, {pods: "*", minReady: 3}]}]`,
		fails:   []string{"minReady StatefulSet/db"}, says: []string{"with node general-1 cordoned"},
	}, {
		name:    "a pod that tolerates the cordon",
		release: []string{deployment("web", "", "tolerations: [{operator: Exists}]")},
		rest:    drain, fails: []string{"drain Deployment/web"}, says: []string{"ignores a cordon"},
	}})
}

func TestLoseZone(t *testing.T) {
	tell(t, []story{{
		name:    "stateless pods move",
		release: []string{deployment("web", "replicas: 3"), workload("DaemonSet", "agent", "", "tolerations: [{operator: Exists}]")},
		rest:    `then: [{loseZone: each, expect: [{pods: Deployment/web, minReady: 3}, {pods: DaemonSet/agent, minReady: 2}]}]`,
	}, {
		name:    "a pod that returns to a lost node is not Ready",
		release: []string{workload("DaemonSet", "agent", "", "tolerations: [{operator: Exists}]")},
		rest:    `then: [{loseZone: a, expect: [{pods: "*", minReady: 3}]}]`, fails: []string{"minReady DaemonSet/agent"},
	}, {
		name:    "a volume is lost with its zone",
		release: []string{statefulSet("db", claimTemplate(""))},
		rest:    `then: [{loseZone: each, nodesDeleted: true, expect: [{pods: "*", minReady: 1}]}]`, fails: []string{"minReady StatefulSet/db"},
		says: []string{"data-db-0"},
	}})
}

func TestAnUpgradeIsRenderedAsOne(t *testing.T) {
	chart := t.TempDir()
	require.NoError(t, os.CopyFS(chart, fstest.MapFS{
		"Chart.yaml":          {Data: []byte("{apiVersion: v2, name: c, version: 1.0.0}")},
		"templates/init.yaml": {Data: []byte(job("init-{{ .Release.Revision }}", ""))},
		"templates/hook.yaml": {Data: []byte("{{ if .Release.IsUpgrade }}\n" + hook("pre-upgrade", 0, job("migrate", "", inZone("z"))) + "\n{{ end }}")},
	}))
	tell(t, []story{{
		name: "with its own hooks and revision", rest: "source: " + chart + ", then: [{upgrade: {any: 1}}]",
		fails: []string{"upgrade Job/migrate"},
	}})
}
