package policy

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/rego"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/podfit/podfit/internal/model/manifest"
	"github.com/podfit/podfit/internal/model/mapping"
)

const (
	etcd       = "apiVersion: operator.etcd.io/v1alpha1\nkind: EtcdCluster\nmetadata: {name: db}\nspec: "
	postgres   = "apiVersion: postgresql.cnpg.io/v1\nkind: Cluster\nmetadata: {name: db}\nspec: "
	prometheus = "apiVersion: monitoring.coreos.com/v1\nkind: Prometheus\nmetadata: {name: db}\nspec: "
	agent      = "apiVersion: monitoring.coreos.com/v1alpha1\nkind: PrometheusAgent\nmetadata: {name: db}\nspec: "
	ruler      = "apiVersion: monitoring.coreos.com/v1\nkind: ThanosRuler\nmetadata: {name: db}\nspec: "
	collector  = "apiVersion: opentelemetry.io/v1beta1\nkind: OpenTelemetryCollector\nmetadata: {name: db, labels: {team: a}}\nspec: "
	rollout    = "apiVersion: argoproj.io/v1alpha1\nkind: Rollout\nmetadata: {name: db}\nspec: "
	cache      = "apiVersion: example.com/v2\nkind: Cache\nmetadata: {name: db}\nspec: "
	pdb        = "\n---\napiVersion: policy/v1\nkind: PodDisruptionBudget\nmetadata: {name: db}\nspec: "

	required   = "requiredDuringSchedulingIgnoredDuringExecution"
	apart      = "{" + required + ": [{topologyKey: rack, labelSelector: {matchLabels: {app: db}}}]}"
	dbTemplate = "{metadata: {labels: {app: db}}, spec: {containers: [{name: main, image: app}]}}"
	canary     = "strategy: {canary: {stableMetadata: {labels: {role: stable}}, " +
		"canaryMetadata: {labels: {role: canary}}}}"
)

func selects(role, limit string) string {
	return "{" + limit + ", selector: {matchLabels: {app: db, role: " + role + "}}}"
}

var ownMappings = []mapping.Mapping{{
	APIVersion: "example.com/v1", Kind: "Cache", PodSpec: "spec.pod", Labels: map[string]string{"app": "{name}"},
	Fields: map[string]string{"tolerations": "spec.tolerate", "podAntiAffinity": "spec.apart"},
}}

var mappedCases = map[string]struct {
	stream string
	want   []string
}{
	"the operator's labels are selected": {
		stream: etcd + "{podTemplate: {spec: {affinity: {podAntiAffinity: " + apart + "}}}}",
	},
	"a finding is at the resource's own path": {
		postgres + "{affinity: {additionalPodAntiAffinity: " + apart + ", nodeSelector: {beta.kubernetes.io/os: linux}}}",
		[]string{
			"affinity-selects-nothing spec.affinity.additionalPodAntiAffinity." + required + "[0].labelSelector",
			"deprecated-node-label spec.affinity.nodeSelector[beta.kubernetes.io/os]",
		},
	},
	"the operator's own term is reported at its setting": {
		postgres + "{affinity: {podAntiAffinityType: required, topologyKey: kubernetes.io/zone}}",
		[]string{"suspect-topology-key spec.affinity.topologyKey"},
	},
	"a term that is turned off is not": {
		stream: postgres + "{affinity: {enablePodAntiAffinity: false, topologyKey: kubernetes.io/zone}}",
	},
	"a pdb counts the resource's replicas": {
		etcd + "{size: 3}" + pdb + "{minAvailable: 3, selector: {matchLabels: {controller: db}}}",
		[]string{"pdb-blocks-drain spec.minAvailable"},
	},
	"a pdb may select by a label that varies": {
		stream: postgres + "{instances: 3}" + pdb + "{minAvailable: 3, selector: {matchLabels: {cnpg.io/instanceRole: replica}}}",
	},
	"the operator may supply a spread's selector": {
		prometheus + `{topologySpreadConstraints: [
      {maxSkew: 1, topologyKey: rack, whenUnsatisfiable: DoNotSchedule, additionalLabelSelectors: OnResource},
      {maxSkew: 1, topologyKey: row, whenUnsatisfiable: DoNotSchedule}]}`,
		[]string{"spread-selects-nothing spec.topologySpreadConstraints[1].labelSelector"},
	},
	"a ruler's pods have the operator's labels": {
		stream: ruler + "{replicas: 2}" + pdb + "{minAvailable: 1, selector: {matchLabels: {app.kubernetes.io/name: thanos-ruler, thanos-ruler: db}}}",
	},
	"an agent's pods are no server's": {
		agent + "{replicas: 2}" + pdb + "{minAvailable: 1, selector: {matchLabels: {prometheus: db}}}",
		[]string{"pdb-selects-nothing spec.selector"},
	},
	"an agent may be a DaemonSet": {stream: agent + "{mode: DaemonSet, tolerations: [{operator: Exists}]}"},
	"the operator's autoscaler raises the count": {
		stream: collector + "{replicas: 1, autoscaler: {minReplicas: 2}}" + pdb + "{minAvailable: 1, selector: {matchLabels: {team: a}}}",
	},
	"the operator's autoscaler sets the least count": {
		collector + "{autoscaler: {minReplicas: 2}}" + pdb + "{minAvailable: 2, selector: {matchLabels: {team: a}}}",
		[]string{"pdb-blocks-drain spec.minAvailable"},
	},
	"a mode makes it a DaemonSet":    {stream: collector + "{mode: daemonset, tolerations: [{operator: Exists}]}"},
	"a mode leaves it without pods":  {stream: collector + "{mode: sidecar, tolerations: [{operator: Exists}]}"},
	"without a mode it is a default": {collector + "{tolerations: [{operator: Exists}]}", []string{"blanket-toleration spec.tolerations[0]"}},
	"a whole pod spec is read": {
		rollout + "{template: {spec: {nodeName: a, containers: [{name: main, image: app}]}}}",
		[]string{"node-name-pinned spec.template.spec.nodeName"},
	},
	"a Rollout's stable pods have its labels": {
		rollout + "{replicas: 2, " + canary + ", template: " + dbTemplate + "}" +
			pdb + selects("stable", "minAvailable: 2"),
		[]string{"pdb-blocks-drain spec.minAvailable"},
	},
	"its canaries have theirs, and so one pdb each": {
		stream: rollout + "{replicas: 2, " + canary + ", template: " + dbTemplate + "}" +
			pdb + selects("stable", "maxUnavailable: 1") +
			strings.Replace(pdb, "db", "canary", 1) + selects("canary", "maxUnavailable: 1"),
	},
	"but no other value": {
		rollout + "{" + canary + ", template: " + dbTemplate + "}" + pdb + selects("stabel", "maxUnavailable: 1"),
		[]string{"pdb-selects-nothing spec.selector"},
	},
	"a term may look for its preview pods": {
		stream: rollout + "{strategy: {blueGreen: {previewMetadata: {labels: {app: db}}}}, " +
			"template: {spec: {affinity: {podAntiAffinity: " + apart + "}}}}",
	},
	"it labels the pods of a workloadRef too": {
		stream: rollout + "{" + canary + ", workloadRef: {apiVersion: apps/v1, kind: Deployment, name: web}}" +
			"\n---\napiVersion: apps/v1\nkind: Deployment\nmetadata: {name: web}\n" +
			"spec: {replicas: 0, selector: {matchLabels: {app: db}}, template: " + dbTemplate + "}" +
			pdb + selects("stable", "maxUnavailable: 1") +
			strings.Replace(pdb, "db", "canary", 1) + selects("canary", "maxUnavailable: 1"),
	},
	"a user's field overrides the pod spec": {
		cache + "{tolerate: [{operator: Exists}], apart: " + apart + ", pod: {tolerations: [{key: a}]}}",
		[]string{"blanket-toleration spec.tolerate[0]"},
	},
	"an absent field comes from the pod spec": {
		cache + "{pod: {tolerations: [{operator: Exists}]}}", []string{"blanket-toleration spec.pod.tolerations[0]"},
	},
}

func decodeMapped(t *testing.T, stream string) []*manifest.Object {
	t.Helper()
	objects, findings, err := manifest.Decode(documents(stream), manifest.Options{Mappings: ownMappings})
	require.NoError(t, err)
	require.Empty(t, findings)
	return objects
}

func TestMappedResourcesAreWorkloads(t *testing.T) {
	engine := newEngine(t, Options{Mappings: ownMappings})
	for name, c := range mappedCases {
		t.Run(name, func(t *testing.T) {
			findings, err := engine.Evaluate(t.Context(), Input{Objects: decodeMapped(t, c.stream)})
			require.NoError(t, err)
			var got []string
			for _, f := range findings {
				got = append(got, f.Rule+" "+f.Path)
			}
			assert.ElementsMatch(t, c.want, got)
		})
	}
}

func TestABudgetCoversEveryShard(t *testing.T) {
	const (
		all    = "{minAvailable: 2, selector: {matchLabels: {prometheus: db}}}"
		second = `{maxUnavailable: 1, selector: {matchLabels: {operator.prometheus.io/shard: "1"}}}`
	)
	engine := newEngine(t, Options{})
	for stream, want := range map[string][]string{
		"{replicas: 2, shards: 1}" + pdb + all:    {"pdb-blocks-drain"},
		"{replicas: 1, shards: 2}" + pdb + all:    {"pdb-blocks-drain"},
		"{replicas: 2, shards: 2}" + pdb + all:    nil,
		"{replicas: 2, shards: 1}" + pdb + second: {"pdb-selects-nothing"},
		"{replicas: 2, shards: 2}" + pdb + second: nil,
	} {
		findings, err := engine.Evaluate(t.Context(), Input{Objects: decodeMapped(t, prometheus+stream)})
		require.NoError(t, err)
		var got []string
		for _, f := range findings {
			got = append(got, f.Rule)
		}
		assert.Equal(t, want, got, stream)
	}
}

// `podfit test` places the pod that Go makes of a mapping, and the rules judge the one that Rego makes.
func TestRegoAndGoReadAMappingAlike(t *testing.T) {
	options := []func(*rego.Rego){rego.Query("data.lib.workload.pod(input)")}
	for _, m := range newEngine(t, Options{Mappings: ownMappings}).enabled[0].program.modules {
		options = append(options, rego.Module(m.file, m.source))
	}
	query, err := rego.New(options...).PrepareForEval(t.Context())
	require.NoError(t, err)
	for name, c := range mappedCases {
		t.Run(name, func(t *testing.T) {
			resource := decodeMapped(t, c.stream)[0]
			answers, err := query.Eval(t.Context(), rego.EvalInput(resource.Defaulted()))
			require.NoError(t, err)
			want, _, hasPods := resource.Template()
			require.Equal(t, hasPods, len(answers) == 1)
			if !hasPods {
				return
			}
			var got struct {
				Labels map[string]string
				Spec   corev1.PodSpec
			}
			encoded, err := json.Marshal(answers[0].Expressions[0].Value)
			require.NoError(t, err)
			require.NoError(t, json.Unmarshal(encoded, &got))
			got.Spec.Containers = want.Spec.Containers
			assert.Equal(t, want.Labels, got.Labels)
			assert.Equal(t, want.Spec, got.Spec)
		})
	}
}

func TestEachPolicyCompilesAloneForGatekeeper(t *testing.T) {
	gatekeeper, err := ast.LoadCapabilitiesVersion("v1.17.1")
	require.NoError(t, err)
	for _, policy := range newEngine(t, everyRule(t)).Policies() {
		modules := map[string]*ast.Module{"rule": ast.MustParseModule(policy.Source)}
		for _, lib := range policy.Libs {
			parsed := ast.MustParseModule(lib)
			modules[parsed.Package.String()] = parsed
		}
		compiler := ast.NewCompiler().WithCapabilities(gatekeeper)
		compiler.Compile(modules)
		assert.Empty(t, compiler.Errors, policy.ID)
		assert.Equal(t, len(policy.Inventory) > 0, modules["package lib.inventory"] != nil, policy.ID)
	}
}

func TestAPolicyNamesTheMappedKinds(t *testing.T) {
	policies := newEngine(t, Options{Mappings: ownMappings}).Policies()
	policy := policies[slices.IndexFunc(policies, func(p Policy) bool { return p.ID == "selector-too-wide" })]
	assert.Subset(t, policy.Kinds, []schema.GroupKind{{Kind: "Service"}, {Group: "example.com", Kind: "Cache"}})
	assert.Contains(t, policy.Inventory, schema.GroupVersionKind{Group: "operator.etcd.io", Version: "v1alpha1", Kind: "EtcdCluster"})
}
