package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	ownersConfig = `version: 1
rules:
  node-name-pinned: error
  allowed-tolerations: {parameters: {taints: ["dedicated=batch:NoSchedule"]}}
  allowed-node-labels: {parameters: {labels: [kubernetes.io/os]}}
  allowed-priority-classes: {parameters: {names: [batch]}}
  required-placement:
    parameters: {placements: [{workloads: ["*/agent*"], labels: {kubernetes.io/os: linux}}]}
waivers:
  - {rule: allowed-tolerations, object: Deployment/waived, reason: r}
`
	onDB       = "tolerations: [{key: dedicated, value: db, effect: NoSchedule}],"
	onCordoned = "tolerations: [{key: node.kubernetes.io/unschedulable, operator: Exists, effect: NoSchedule}],"
	nodeTerm   = "affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [%s]}}},"
)

// claiming is a Pod, Job or Deployment that names a controller, given as apiVersion, kind and name.
func claiming(kind, name, owner, fields string) string {
	words := strings.Fields(owner)
	metadata := fmt.Sprintf("metadata: {namespace: default, name: %s, labels: {pod-template-hash: abc}, ownerReferences: "+
		"[{apiVersion: %s, kind: %s, name: %s, uid: made-up, controller: true}]}", name, words[0], words[1], words[2])
	spec := "spec: {" + fields + containers + "}"
	return map[string]string{
		"Pod": "{apiVersion: v1, kind: Pod, " + metadata + ", " + spec + "}",
		"Job": "{apiVersion: batch/v1, kind: Job, " + metadata + ", spec: {template: {" +
			strings.Replace(spec, "{", "{restartPolicy: Never,", 1) + "}}}",
		"Deployment": "{apiVersion: apps/v1, kind: Deployment, " + metadata +
			", spec: {selector: {matchLabels: {a: a}}, template: {metadata: {labels: {a: a}}, " + spec + "}}}",
	}[kind]
}

// asTenant returns the same cluster for a user who may write workloads in one namespace, and is no administrator.
func (s *site) asTenant(t *testing.T) *site {
	t.Helper()
	const head = "{apiVersion: rbac.authorization.k8s.io/v1, metadata: {namespace: default, name: tenant}, "
	s.admit(t, head+"kind: Role, rules: [{apiGroups: ['', apps, batch], resources: ['*'], verbs: ['*']}]}")
	s.admit(t, head+"kind: RoleBinding, roleRef: {kind: Role, name: tenant}, subjects: [{kind: User, name: tenant}]}")
	config, err := clientcmd.BuildConfigFromFlags("", s.kubeconfig)
	require.NoError(t, err)
	tenant := &site{}
	config.Impersonate.UserName, config.WarningHandlerWithContext = "tenant", tenant
	tenant.Client, err = client.New(config, client.Options{Mapper: s.RESTMapper()})
	require.NoError(t, err)
	return tenant
}

func TestPolicyRulesJudgeWhoeverClaimsToOwnAnObject(t *testing.T) {
	tool(t, "gatekeeper")
	s, m := newSite(t), newManager(t)
	s.installCRDs(t)
	tenant := s.asTenant(t)
	const old = "{apiVersion: v1, kind: Pod, metadata: {namespace: default, name: old, finalizers: [%s]}, spec: {%s %s}}"
	s.admit(t, fmt.Sprintf(old, "example.com/a, example.com/b", onDB, containers))
	s.admit(t, "{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: usual}, globalDefault: true, value: 1}")
	m.start(t, s.kubeconfig)
	m.register(t, s)
	s.sync(t, newRelease(t, load(t, writeFile(t, "podfit.yaml", []byte(ownersConfig)))), false)

	const set, daemons = "apps/v1 ReplicaSet nobody", "apps/v1 DaemonSet agent"
	require.EventuallyWithT(t, func(c *assert.CollectT) { // the webhook, the role and the inventory each take their time
		_, err := tenant.submit(t, claiming("Pod", "p", set, onDB), client.DryRunAll)
		assert.ErrorContains(c, err, "[allowed-tolerations] Pod/p")
		_, err = tenant.submit(t, claiming("Pod", "p", set, ""), client.DryRunAll)
		assert.NoError(c, err)
	}, patience, interval)

	byName := fmt.Sprintf(nodeTerm, "{matchFields: [{key: metadata.name, operator: In, values: [general-1]}]}")
	for name, c := range map[string]struct {
		sender         *site
		manifest, rule string
	}{
		"an operator's Pod":      {tenant, claiming("Pod", "p", "example.com/v1 Shop s", onDB), "allowed-tolerations"},
		"an administrator's Pod": {s, claiming("Pod", "p", daemons, onDB), "allowed-tolerations"},
		"a Deployment":           {s, claiming("Deployment", "d", "example.com/v1 Shop s", onDB), "allowed-tolerations"},
		"a Job":                  {s, claiming("Job", "j", "batch/v1 CronJob c", onDB), "allowed-tolerations"},
		"a node label":           {tenant, claiming("Pod", "p", set, "nodeSelector: {pool: db},"), "allowed-node-labels"},
		"a priority class": {
			tenant, claiming("Pod", "p", set, "priorityClassName: system-node-critical,"), "allowed-priority-classes",
		},
		"a DaemonSet's tolerations": {tenant, claiming("Pod", "p", daemons, onCordoned), "allowed-tolerations"},
		"a DaemonSet's affinity":    {tenant, claiming("Pod", "agent-1", daemons, byName), "required-placement"},
		"another's waiver":          {tenant, claiming("Pod", "p", "apps/v1 ReplicaSet waived-abc", onDB), "allowed-tolerations"},
		"a rule that is not opt-in": {tenant, claiming("Pod", "p", set, pinned), "node-name-pinned"},
	} {
		t.Run("denied: "+name, func(t *testing.T) {
			_, err := c.sender.submit(t, c.manifest, client.DryRunAll)
			require.ErrorContains(t, err, "["+c.rule+"]")
		})
	}

	t.Run("the pods of a Deployment are admitted, under its waiver too", func(t *testing.T) {
		tenant.admit(t, deployment("default", "plain", ""))
		tenant.admit(t, deployment("default", "waived", onDB))
		s.awaitPods(t, "plain")
		s.awaitPods(t, "waived")
	})

	t.Run("the pods of a DaemonSet are admitted", func(t *testing.T) {
		onLinux := fmt.Sprintf(nodeTerm, "{matchExpressions: [{key: kubernetes.io/os, operator: In, values: [linux]}]}")
		asDaemonSet := strings.NewReplacer("Deployment", "DaemonSet", "  replicas: 2\n", "")
		tenant.admit(t, asDaemonSet.Replace(deployment("default", "agent", onLinux+"hostNetwork: true,")))
		var pods corev1.PodList
		require.EventuallyWithT(t, func(c *assert.CollectT) {
			assert.NoError(c, s.List(t.Context(), &pods, client.MatchingLabels{"app": "agent"}))
			assert.Len(c, pods.Items, 2)
		}, patience, interval)
		assert.Len(t, pods.Items[0].Spec.Tolerations, 7)
		assert.Equal(t, "usual", pods.Items[0].Spec.PriorityClassName)
		label := client.RawPatch(types.MergePatchType, []byte(`{"metadata": {"labels": {"edited": "yes"}}}`))
		require.NoError(t, tenant.Patch(t.Context(), &pods.Items[0], label))
	})

	t.Run("an update of a pod answers only for what it adds", func(t *testing.T) {
		pod := parse(t, fmt.Sprintf(old, "", "", containers))
		patch := func(operation string) error {
			return tenant.Patch(t.Context(), pod, client.RawPatch(types.JSONPatchType, []byte("["+operation+"]")))
		}
		const dropFinalizer = `{"op": "remove", "path": "/metadata/finalizers/0"}`
		require.NoError(t, patch(dropFinalizer))
		err := patch(`{"op": "add", "path": "/spec/tolerations/-", "value": {"key": "gpu", "operator": "Exists"}}`)
		require.ErrorContains(t, err, "the toleration of gpu")
		require.NotContains(t, err.Error(), "the toleration of dedicated")
		require.NoError(t, tenant.Delete(t.Context(), pod))
		require.NoError(t, patch(dropFinalizer))
	})
}
