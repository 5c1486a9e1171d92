package runner

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/podfit/podfit/internal/model/result"
)

const (
	toNext    = `then: [{upgrade: {source: next.yaml}}]`
	drainEach = `then: [{drain: each}]`
	twoNodes  = `{general: {count: 2}}`
)

func hpa(kind, bounds string) string {
	return object("autoscaling/v2 HorizontalPodAutoscaler", "scaler",
		"spec: {scaleTargetRef: {kind: "+kind+", name: web}, "+bounds+"}")
}

func keda(spec string) string {
	return object("keda.sh/v1alpha1 ScaledObject", "scaler", "spec: {scaleTargetRef: {name: web}, "+spec+"}")
}

func argoRollout(spec string, pod ...string) string {
	return strings.Replace(workload("Rollout", "web", spec, pod...), "apps/v1", "argoproj.io/v1alpha1", 1)
}

func referringRollout(replicas int, scaleDown string) string {
	return object("argoproj.io/v1alpha1 Rollout", "web", fmt.Sprintf("spec: {replicas: %d, strategy: {canary: {}}, "+
		"workloadRef: {apiVersion: apps/v1, kind: Deployment, name: web, scaleDown: %q}}", replicas, scaleDown))
}

// collector and prometheus label their pods app: web.
func collector(spec string) string {
	resource := object("opentelemetry.io/v1beta1 OpenTelemetryCollector", "web", "spec: {"+spec+"}")
	return withMetadata("labels: {app: web}", resource)
}

func prometheus(spec string) string {
	return object("monitoring.coreos.com/v1 Prometheus", "web", "spec: {podMetadata: {labels: {app: web}}, "+spec+"}")
}

func postgres(spec string) string {
	return object("postgresql.cnpg.io/v1 Cluster", "db", "spec: {storage: {size: 1Gi}, "+spec+"}")
}

// runs is a story in which a workload has this many pods, and all are Ready.
func runs(name, workload string, pods int, release ...string) story {
	landed := make([]string, pods)
	for i := range landed {
		landed[i] = "general-1"
	}
	return story{name: name, nodes: `{general: {count: 1}}`, release: release,
		lands: map[string][]string{workload: landed}}
}

func TestAnAutoscalerBoundsTheCount(t *testing.T) {
	const web = "Deployment/web"
	paused := func(annotation string) string {
		return withMetadata("annotations: {autoscaling.keda.sh/"+annotation+"}", keda("minReplicaCount: 3"))
	}
	tell(t, []story{
		runs("a maximum", web, 2, deployment("web", "replicas: 5"), hpa("Deployment", "maxReplicas: 2")),
		runs("zero turns it off", web, 0, deployment("web", "replicas: 0"),
			hpa("Deployment", "minReplicas: 2, maxReplicas: 3")),
		runs("KEDA's minimum", web, 3, deployment("web", "replicas: 0"), keda("minReplicaCount: 3")),
		runs("KEDA's maximum", web, 2, deployment("web", "replicas: 5"), keda("maxReplicaCount: 2")),
		runs("KEDA wakes a workload", web, 1, deployment("web", "replicas: 0"), keda("")),
		runs("KEDA means a Deployment", "StatefulSet/web", 1, statefulSet("web", ""), keda("minReplicaCount: 3")),
		runs("paused at a count", web, 4, deployment("web", ""), paused(`paused-replicas: "4"`)),
		runs("paused at zero", web, 0, deployment("web", ""), paused(`paused-replicas: "0"`)),
		runs("paused", web, 1, deployment("web", ""), paused(`paused: "true"`)),
		runs("a mapped resource", "Rollout/web", 2, argoRollout("replicas: 5"), hpa("Rollout", "maxReplicas: 2")),
		runs("Prometheus is scaled by shards", "Prometheus/web", 6,
			prometheus("replicas: 2"), hpa("Prometheus", "minReplicas: 3, maxReplicas: 9")),
		{
			name: "a given one holds after an upgrade too", given: []string{keda("minReplicaCount: 3")},
			release: []string{deployment("web", "replicas: 1")}, next: []string{deployment("web", "replicas: 2")},
			rest: `expect: [{pods: "*", minReady: 3}], ` +
				`then: [{upgrade: {source: next.yaml}, expect: [{pods: "*", minReady: 3}]}]`,
		}, {
			name:    "an upgrade raises the minimum",
			release: []string{deployment("web", "", apartFrom("web"))},
			next:    []string{deployment("web", "", apartFrom("web")), keda("minReplicaCount: 4")},
			rest:    toNext, fails: []string{"upgrade " + web},
		}, {
			name:    "the count outlasts its autoscaler",
			release: []string{deployment("web", ""), keda("minReplicaCount: 3")}, next: []string{deployment("web", "")},
			rest: `then: [{upgrade: {source: next.yaml}, expect: [{pods: "*", minReady: 3}]}]`,
		}, {
			name:    "a scale that it would undo proves nothing",
			release: []string{deployment("web", ""), deployment("other", ""), hpa("Deployment", "maxReplicas: 2")},
			rest:    `then: [{scale: {pods: "*", replicas: 3}}]`, status: result.Skipped, says: []string{"from 3 to 2"},
		},
	})
}

func TestAWorkloadRef(t *testing.T) {
	template := deployment("web", "replicas: 0", apartFrom("web"))
	running := deployment("web", "replicas: 2", apartFrom("web"))
	const afterwards = `then: [{drain: each, expect: [{pods: Rollout/web, minReady: 2}]}]`
	tell(t, []story{{
		name: "runs the Rollout's count", release: []string{template, referringRollout(3, "")},
		lands: map[string][]string{"Rollout/web": everyNode, "Deployment/web": nil},
	}, {
		name: "of a given template", given: []string{template}, release: []string{referringRollout(4, "")},
		fails: []string{"scheduled Rollout/web"},
	}, {
		name: "that names nothing", release: []string{referringRollout(1, "")},
		fails: []string{"scheduled Rollout/web"}, says: []string{"names Deployment/web"},
	}, {
		name: "beside the Deployment's own pods", release: []string{running, referringRollout(2, "never")},
		rest: `expect: [{pods: "*", pending: 1}]`,
	}, {
		name: "that waits for success", release: []string{running, referringRollout(2, "onsuccess")},
		fails: []string{"scheduled Rollout/web"},
	}, {
		name: "that succeeds", nodes: `{general: {count: 4}}`,
		release: []string{running, referringRollout(2, "onsuccess")},
		rest:    `then: [{scale: {pods: "*", replicas: 4}}]`,
	}, {
		name: "that takes over pod by pod", release: []string{running, referringRollout(2, "progressively")},
		rest: afterwards,
	}, {
		name: "rolls with the template", release: []string{template, referringRollout(3, "")},
		next: []string{strings.Replace(template, "image: app", "image: app:2", 1), referringRollout(3, "")},
		rest: `then: [{upgrade: {source: next.yaml}, blocked: true}, {rollout: Deployment/web, blocked: true}]`,
	}})
}

func TestShards(t *testing.T) {
	spread := func(scope string) string {
		return "topologySpreadConstraints: [{maxSkew: 1, topologyKey: kubernetes.io/hostname, " +
			"whenUnsatisfiable: DoNotSchedule, additionalLabelSelectors: " + scope + "}]"
	}
	const oneEach = `expect: [{pods: "*", maxPerNode: 1}]`
	tell(t, []story{{
		name: "each runs the replicas", release: []string{prometheus("replicas: 2, shards: 2, " + apartFrom("web"))},
		rest: `expect: [{pods: "*", pending: 1}]`,
	}, {
		name: "each has its own label", nodes: twoNodes,
		release: []string{prometheus("replicas: 2, shards: 3, " +
			strings.Replace(apartFrom("web"), "topologyKey",
				"matchLabelKeys: [operator.prometheus.io/shard], topologyKey", 1))},
		rest: `expect: [{pods: "*", minReady: 6}]`,
	}, {
		name: "a spread over the resource", release: []string{prometheus("shards: 3, " + spread("OnResource"))},
		rest: oneEach,
	}, {
		name: "a spread within each", release: []string{prometheus("shards: 3, " + spread("OnShard"))}, rest: oneEach,
		fails: []string{"maxPerNode Prometheus/web"},
	}, {
		name:    "each in its zone",
		release: []string{prometheus("shards: 3, shardingStrategy: {mode: Topology, topology: {values: [a, c]}}")},
		lands:   map[string][]string{"Prometheus/web": {"general-1", "general-1", "general-3"}},
	}, {
		name:    "an upgrade adds two that do not fit, and says so once",
		release: []string{prometheus("shards: 2, " + apartFrom("web"))},
		next:    []string{prometheus("shards: 5, " + apartFrom("web"))},
		rest:    toNext, fails: []string{"upgrade Prometheus/web"},
	}})
}

func TestTheContainersThatAResourceLists(t *testing.T) {
	asking := func(name string) []string {
		const cpu = "resources: {requests: {cpu: 3}}"
		return []string{prometheus(cpu + ", containers: [{name: " + name + ", " + cpu + "}]")}
	}
	const node = `{general: {count: 1, capacity: {cpu: 4}}}`
	tell(t, []story{
		{name: "take room", nodes: node, release: asking("proxy"), fails: []string{"scheduled Prometheus/web"}},
		{name: "unless one is the main container", nodes: node, release: asking("prometheus")},
	})
}

func TestAnOperatorsBudgets(t *testing.T) {
	const apart = "affinity: {podAntiAffinityType: required}"
	blocked := func(name, workload, says, resource string) story {
		return story{name: name, release: []string{resource}, rest: drainEach, fails: []string{"drain " + workload},
			says: []string{says}}
	}
	drains := func(name, resource string) story {
		return story{name: name, release: []string{resource}, rest: drainEach}
	}
	tell(t, []story{
		blocked("a collector's", "OpenTelemetryCollector/web", "needs 2 healthy",
			collector("replicas: 2, podDisruptionBudget: {minAvailable: 2}")),
		blocked("its default", "OpenTelemetryCollector/web", "is Pending", collector("replicas: 2, "+inZone("a"))),
		drains("which lets one go at a time", collector("replicas: 4")),
		blocked("a primary alone", "Cluster/db", "PodDisruptionBudget/db-primary", postgres("instances: 1")),
		drains("unless it is turned off", postgres("instances: 1, enablePDB: false")),
		drains("or in maintenance", postgres("instances: 1, nodeMaintenanceWindow: {inProgress: true}")),
		drains("a primary switches over", postgres("instances: 2, "+apart)),
		drains("among three", postgres("instances: 3, "+apart)),
		blocked("but not on its own node", "Cluster/db", "db-primary",
			postgres("instances: 2, affinity: {"+inZone("a")+"}")),
		{
			name:    "the release's own is a second",
			release: []string{collector("replicas: 2"), budget("web-collector", "web", "maxUnavailable: 1")},
			rest:    drainEach, fails: []string{"drain OpenTelemetryCollector/web"}, says: []string{"each cover it"},
		}, {
			name: "a term finds the primary",
			release: []string{postgres("instances: 2"), deployment("web", "",
				strings.Replace(beside("db"), "app: db", "cnpg.io/instanceRole: primary", 1))},
		},
	})
}

func TestAnUpgradeOfAMappedResource(t *testing.T) {
	full := "replicas: 3, " + apartFrom("web") + ", "
	newImage := func(resource string) string { return strings.Replace(resource, "image: app", "image: app:2", 1) }
	rolled := func(name, resource string, fails ...string) story {
		return story{name: name, release: []string{resource}, next: []string{newImage(resource)}, rest: toNext,
			fails: fails}
	}
	skipped := func(name, resource, says string) story {
		other := deployment("other", "")
		return story{
			name: name, release: []string{resource, other}, next: []string{newImage(resource), other}, rest: toNext,
			status: result.Skipped, says: []string{says},
		}
	}
	byRevision := func(key string) string {
		return argoRollout("replicas: 3, strategy: {canary: {}}",
			strings.Replace(apartFrom("web"), "topologyKey", "matchLabelKeys: ["+key+"], topologyKey", 1))
	}
	const collectorBlocked, rolloutBlocked = "upgrade OpenTelemetryCollector/web", "upgrade Rollout/web"
	const steps = "strategy: {canary: {steps: [{setWeight: 50}]}}"
	storage := func(size string) string {
		return "storage: {volumeClaimTemplate: {spec: {resources: {requests: {storage: " + size + "}}}}}, "
	}
	tell(t, []story{
		rolled("a collector surges", collector(full+"image: app"), collectorBlocked),
		rolled("unless it is told not to", collector(full+"image: app, deploymentUpdateStrategy: {type: Recreate}")),
		rolled("its host port", collector("replicas: 3, image: app, ports: [{name: a, port: 80, hostPort: 80}]"),
			collectorBlocked),
		rolled("a canary surges", argoRollout("replicas: 3, strategy: {canary: {}}", apartFrom("web")), rolloutBlocked),
		rolled("or frees a node", argoRollout("replicas: 3, strategy: {canary: {maxUnavailable: 1}}",
			apartFrom("web"))),
		rolled("a Rollout's revisions differ", byRevision("rollouts-pod-template-hash")),
		rolled("but not in a Deployment's label", byRevision("pod-template-hash"), rolloutBlocked),
		rolled("Prometheus goes one by one", prometheus(full+"image: app")),
		skipped("steps", argoRollout(steps), "spec.strategy.canary.steps"),
		skipped("blue-green", argoRollout("strategy: {blueGreen: {activeService: web}}"), "spec.strategy.blueGreen"),
		skipped("a mapping that states no update",
			object("operator.etcd.io/v1alpha1 EtcdCluster", "kv", "spec: {size: 1, image: app}"), "does not say how"),
		skipped("pods that the mapping lacks", collector("targetAllocator: {enabled: true}"), "targetAllocator"),
		{
			name: "a change that replaces no pod", rest: toNext,
			release: []string{collector(full), argoRollout("replicas: 0, " + steps)},
			next: []string{collector(full + "podDisruptionBudget: {minAvailable: 1}"),
				argoRollout("replicas: 0, paused: true, " + steps)},
		}, {
			name: "new pods with no node fail under any strategy", rest: toNext, fails: []string{rolloutBlocked},
			release: []string{argoRollout(steps)}, next: []string{argoRollout(steps, inZone("z"))},
		}, {
			name:    "a rollout that leaves one out is no pass",
			release: []string{argoRollout(steps), deployment("other", "")},
			rest:    `then: [{rollout: "*"}]`, status: result.Skipped,
		}, {
			name: "a rollout makes a revision", release: []string{byRevision("rollouts-pod-template-hash")},
			rest: `then: [{rollout: "*"}]`,
		}, {
			name: "a volume holds its pod in the zone", rest: toNext, fails: []string{"upgrade Prometheus/web"},
			release: []string{prometheus(storage("1Gi") + inZone("a"))},
			next:    []string{prometheus(storage("1Gi") + inZone("b"))},
		}, {
			name: "a volume may grow", rest: toNext,
			release: []string{prometheus(storage("1Gi"))}, next: []string{prometheus(storage("2Gi"))},
		}, {
			name: "a volume is lost with its zone", release: []string{postgres("instances: 1")},
			rest:  `then: [{loseZone: each, expect: [{pods: "*", minReady: 1}]}]`,
			fails: []string{"minReady Cluster/db"},
		},
	})
}

func TestTooManyPodsAreRefused(t *testing.T) {
	small := []string{deployment("web", "")}
	for want, s := range map[string]story{
		"Deployment/web asks for 1000000 pods, more than the limit of 20000": {
			release: []string{deployment("web", "replicas: 1000000")},
		},

		"Job/j asks for 30000 pods":          {release: []string{job("j", "parallelism: 30000")}},
		"Prometheus/web asks for 30000 pods": {release: []string{prometheus("replicas: 2, shards: 15000")}},
		"Deployment/web asks for 30000 pods": {release: small,
			given: []string{keda("minReplicaCount: 30000, maxReplicaCount: 30000")}},
		"Rollout/web asks for 30000 pods": {release: append(small, referringRollout(30000, ""))},
		"30000 pods in its scale":         {release: small, rest: `then: [{scale: {pods: "*", replicas: 30000}}]`},
		"30000 pods in its upgrade": {release: small, next: []string{deployment("web", "replicas: 30000")},
			rest: toNext},

		"21000 pods, more than the limit of 20000; Deployment/b has the most": {
			release: []string{deployment("a", "replicas: 10000"), deployment("b", "replicas: 11000")},
		},
	} {
		ran := s.run(t)
		require.Len(t, ran.Errors, 1, want)
		assert.Contains(t, ran.Errors[0].Message, want)
	}
	tell(t, []story{runs("but for those that an autoscaler takes away", "Deployment/web", 2,
		deployment("web", "replicas: 1000000"), hpa("Deployment", "maxReplicas: 2"))})
}
