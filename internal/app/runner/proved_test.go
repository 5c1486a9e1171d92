package runner

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	sixNodes       = `{general: {count: 6, zones: [a, b, c]}}`
	holdsPort      = "containers: [{name: main, image: app, ports: [{containerPort: 80, hostPort: 80}]}]"
	prefersOneNode = "affinity: {podAffinity: {preferredDuringSchedulingIgnoredDuringExecution: " +
		"[{weight: 100, podAffinityTerm: {topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: worker}}}}]}}"
	perRevision = "matchLabelKeys: [pod-template-hash]"
)

func spreads(app, topologyKey, fields string) string {
	return fmt.Sprintf(
		"topologySpreadConstraints: [{topologyKey: %s, maxSkew: 1, whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {app: %s}}, %s}]",
		topologyKey, app, fields)
}

func overZones(app, fields string) string { return spreads(app, "topology.kubernetes.io/zone", fields) }

func allowsOneEviction(app string) string {
	return object("policy/v1 PodDisruptionBudget", app, "spec: {maxUnavailable: 1, selector: {matchLabels: {app: "+app+"}}}")
}

func TestScheduledIsAGuarantee(t *testing.T) {
	withGPU := `{general: {count: 4, capacity: {cpu: 4}}, gpu: {count: 1, capacity: {cpu: 4}, labels: {pool: gpu}}}`
	trainer := deployment("a-trainer", "", "nodeSelector: {pool: gpu}", asksFor("cpu: 3"))
	tell(t, []story{{
		name: "another pod may take the only room", nodes: withGPU, release: []string{trainer, deployment("web", "", asksFor("cpu: 2"))},
		fails: []string{"scheduled Deployment/a-trainer"}, says: []string{"of Deployment/web on gpu-1", "free to take this course"},
	}, {
		name: "observed judges the run alone", nodes: withGPU, release: []string{trainer, deployment("web", "", asksFor("cpu: 2"))},
		rest: "observed: true", observed: []string{"scheduled"},
	}, {
		name: "both fit whatever happens", nodes: withGPU, release: []string{trainer, deployment("web", "", asksFor("cpu: 1"))},
		proved: []string{"scheduled"},
	}, {
		name: "a pod may hold the port that a hook needs", nodes: withGPU,
		release: []string{deployment("web", "", holdsPort), hook("post-install", 0, job("register", "", "nodeSelector: {pool: gpu}", holdsPort))},
		fails:   []string{"scheduled Job/register"}, says: []string{"of Deployment/web on gpu-1"},
	}, {
		name: "a volume that binds immediately may be made in any zone",
		release: []string{
			object("storage.k8s.io/v1 StorageClass", "early", "provisioner: ebs.csi.aws.com"),
			statefulSet("db", claimTemplate("storageClassName: early"), inZone("a")),
		},
		fails: []string{"scheduled StatefulSet/db"}, says: []string{"data-db-0"},
	}})
}

func TestAScenarioIsAGuarantee(t *testing.T) {
	const loseZone = `then: [{loseZone: a, expect: [{pods: "*", minReady: 2}], %s}]`
	members, spreadMembers := statefulSet("db", "replicas: 3"), statefulSet("db", "replicas: 3", overZones("db", ""))
	tell(t, []story{{
		name: "members that may share a zone", nodes: sixNodes, release: []string{members}, rest: fmt.Sprintf(loseZone, ""),
		fails: []string{"minReady StatefulSet/db"}, says: []string{"Zone a is lost."},
	}, {
		name: "the same, observed", nodes: sixNodes, release: []string{members}, rest: fmt.Sprintf(loseZone, "observed: true"),
		observed: []string{"loseZone: a: minReady of StatefulSet/db"},
	}, {
		name: "the same, once the nodes are deleted", nodes: sixNodes, release: []string{members}, rest: fmt.Sprintf(loseZone, "nodesDeleted: true"),
		proved: []string{"loseZone: a: minReady of StatefulSet/db"},
	}, {
		name: "members that are spread", nodes: sixNodes, release: []string{spreadMembers}, rest: fmt.Sprintf(loseZone, ""),
		proved: []string{"loseZone: a: minReady of StatefulSet/db"},
	}, {
		name: "a member is not replaced", nodes: sixNodes, release: []string{spreadMembers},
		rest: `then: [{loseZone: a, expect: [{pods: "*", minReady: 3}]}]`, fails: []string{"minReady StatefulSet/db"},
	}, {
		name: "a spread drifts in a rollout", nodes: sixNodes, release: []string{deployment("web", "replicas: 3", overZones("web", ""))},
		rest:  `expect: [{pods: "*", minZones: 3}], then: [{rollout: "*"}]`,
		fails: []string{"minZones Deployment/web"}, says: []string{"matchLabelKeys"},
	}, {
		name: "a spread of each revision holds", nodes: sixNodes, release: []string{deployment("web", "replicas: 3", overZones("web", perRevision))},
		rest:   `expect: [{pods: "*", minZones: 3}], then: [{rollout: "*"}]`,
		proved: []string{"rollout: *", "rollout: *: minZones of Deployment/web"},
	}, {
		name: "a drain may take every replica at once", release: []string{deployment("web", "replicas: 2")},
		rest: `then: [{drain: each, expect: [{pods: "*", alwaysReady: 1}]}]`, fails: []string{"alwaysReady Deployment/web"},
	}, {
		name: "a budget makes it take turns", release: []string{deployment("web", "replicas: 2"), allowsOneEviction("web")},
		rest:   `then: [{drain: each, expect: [{pods: "*", alwaysReady: 1}]}]`,
		proved: []string{"drain: each", "drain: each: alwaysReady of Deployment/web"},
	}, {
		name: "blocked passes if some course blocks", nodes: `{general: {count: 3, capacity: {cpu: 4}}}`,
		release: []string{deployment("web", "", asksFor("cpu: 3")), deployment("worker", "replicas: 2", asksFor("cpu: 1500m"), prefersOneNode)},
		rest:    `then: [{rollout: Deployment/web, blocked: true}]`, proved: []string{"rollout: Deployment/web: blocked"}, says: []string{"free to take"},
	}})
}

func TestWhatAProofMustAllowFor(t *testing.T) {
	const nineNodes, oneByOne = `{general: {count: 9, zones: [a, b, c], capacity: {cpu: 4}}}`, "strategy: {rollingUpdate: {maxSurge: 1, maxUnavailable: 1}}"
	web, critical := deployment("web", "replicas: 2", apartFrom("web")), priorityClass("high", 1000)
	tell(t, []story{{
		name: "an upgrade's hook may share a node", nodes: sixNodes, release: []string{web}, next: []string{web, hook("post-upgrade", 0, job("migrate", ""))},
		rest: `then: [{upgrade: next.yaml, expect: [{pods: Job/migrate, apartFrom: Deployment/web}]}]`, fails: []string{"apartFrom Job/migrate"},
	}, {
		name: "a surge pod may preempt", nodes: `{general: {count: 4, capacity: {cpu: 2}}}`,
		release: []string{
			critical, deployment("api", "replicas: 2, "+oneByOne, "priorityClassName: high", asksFor("cpu: 2")),
			deployment("worker", "replicas: 2", asksFor("cpu: 1"), prefersOneNode),
		},
		rest:     `then: [{rollout: Deployment/api, expect: [{pods: Deployment/worker, alwaysReady: 2}]}]`,
		observed: []string{"rollout: Deployment/api: alwaysReady of Deployment/worker"},
	}, {
		name: "a DaemonSet's surge pod may find its node full", nodes: `{general: {count: 6, capacity: {cpu: 4}}}`,
		release: []string{
			workload("DaemonSet", "agent", "updateStrategy: {rollingUpdate: {maxSurge: 1, maxUnavailable: 0}}", asksFor("cpu: 1")),
			deployment("web", "replicas: 3", asksFor("cpu: 1")),
		},
		rest: `then: [{rollout: "*"}]`, fails: []string{"rollout DaemonSet/agent"},
	}, {
		name: "members return to the zones of their volumes", nodes: nineNodes,
		release: []string{
			statefulSet("db", "replicas: 3, "+claimTemplate(""), affinity("podAntiAffinity", "db", "topology.kubernetes.io/zone"), asksFor("cpu: 1")),
			statefulSet("log", "replicas: 6, "+claimTemplate(""), overZones("log", ""), asksFor("cpu: 250m")),
			deployment("web", "replicas: 4", asksFor("cpu: 500m")), allowsOneEviction("db"), allowsOneEviction("log"),
		},
		rest:   `then: [{rollout: "*"}, {drain: each, expect: [{pods: "*/db", alwaysReady: 2}]}, {loseZone: each, expect: [{pods: "*/log", minReady: 4}]}]`,
		proved: []string{"rollout: *", "drain: each", "drain: each: alwaysReady of StatefulSet/db", "loseZone: each: minReady of StatefulSet/log"},
	}})
}

func TestOneInputGivesOneReport(t *testing.T) {
	s := story{nodes: sixNodes, release: []string{deployment("web", "replicas: 4"), statefulSet("db", "replicas: 2"), workload("DaemonSet", "agent", "")}}
	first := s.run(t).Cases[0]
	require.Len(t, first.Pods, 12)
	for range 3 {
		assert.Equal(t, first.Pods, s.run(t).Cases[0].Pods)
	}
}

func TestFixesFitTheirCause(t *testing.T) {
	tell(t, []story{{
		name: "a DaemonSet lacks a toleration", nodes: `{general: {count: 1}, db: {count: 1, labels: {pool: db}, taints: ["db:NoSchedule"]}}`,
		release: []string{workload("DaemonSet", "agent", ""), deployment("db", "", "nodeSelector: {pool: db}", "tolerations: [{key: db, operator: Exists}]")},
		rest:    `expect: [{pods: Deployment/db, alongside: DaemonSet/agent}]`,
		fails:   []string{"alongside Deployment/db"}, says: []string{"Add a toleration for db:NoSchedule to DaemonSet/agent."},
	}, {
		name: "a claim asks for no class", release: []string{statefulSet("db", claimTemplate(`storageClassName: ""`))},
		fails: []string{"scheduled StatefulSet/db"}, says: []string{"leave storageClassName out"},
	}, {
		name: "a pod's zone label is the node's", release: []string{deployment("web", "replicas: 2")},
		rest:  `expect: [{pods: "*", maxPerNode: 1}]`,
		fails: []string{"maxPerNode Deployment/web"}, says: []string{"a labelSelector for app=web."},
	}})
}
