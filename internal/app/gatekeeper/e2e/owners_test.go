package e2e

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	admissionv1 "k8s.io/api/admission/v1"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	ownersConfig = `version: 1
rules:
  node-name-pinned: error
  sibling-lacks-toleration: off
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
	metadata := fmt.Sprintf("metadata: {namespace: default, name: %s, labels: {pod-template-hash: abc}, "+
		"ownerReferences: [{apiVersion: %s, kind: %s, name: %s, uid: made-up, controller: true}]}",
		name, words[0], words[1], words[2])
	spec := "spec: {" + fields + containers + "}"
	return map[string]string{
		"Pod": "{apiVersion: v1, kind: Pod, " + metadata + ", " + spec + "}",
		"Job": "{apiVersion: batch/v1, kind: Job, " + metadata + ", spec: {template: {" +
			strings.Replace(spec, "{", "{restartPolicy: Never,", 1) + "}}}",
		"Deployment": "{apiVersion: apps/v1, kind: Deployment, " + metadata +
			", spec: {selector: {matchLabels: {a: a}}, template: {metadata: {labels: {a: a}}, " + spec + "}}}",
	}[kind]
}

// refusal is the manager's answer to a user who creates an object, or "" if it is admitted. The embedded cluster
// serves only administrators, so this asks the webhook as an API server would.
func (m *manager) refusal(t *testing.T, user, manifest string) string {
	t.Helper()
	object := parse(t, manifest)
	review := admissionv1.AdmissionReview{
		TypeMeta: metav1.TypeMeta{APIVersion: "admission.k8s.io/v1", Kind: "AdmissionReview"},
		Request: &admissionv1.AdmissionRequest{
			UID: "1", Operation: admissionv1.Create, Kind: metav1.GroupVersionKind(object.GroupVersionKind()),
			Namespace: object.GetNamespace(), Name: object.GetName(), Object: runtime.RawExtension{Object: object},
			UserInfo: authenticationv1.UserInfo{Username: user},
		},
	}
	body, err := json.Marshal(review)
	require.NoError(t, err)
	webhook, err := rest.HTTPClientFor(&rest.Config{TLSClientConfig: rest.TLSClientConfig{CAData: m.certificate}})
	require.NoError(t, err)
	url := "https://127.0.0.1:" + m.webhookPort + "/v1/admit"
	response, err := webhook.Post(url, "application/json", bytes.NewReader(body))
	require.NoError(t, err)
	var answer admissionv1.AdmissionReview
	require.NoError(t, errors.Join(json.NewDecoder(response.Body).Decode(&answer), response.Body.Close()))
	if answer.Response.Allowed {
		return ""
	}
	return answer.Response.Result.Message
}

func TestPolicyRulesJudgeWhoeverClaimsToOwnAnObject(t *testing.T) {
	tool(t, "gatekeeper")
	s, m := newSite(t), newManager(t)
	s.installCRDs(t)
	const old = "{apiVersion: v1, kind: Pod, metadata: {namespace: default, name: old, finalizers: [%s]}, spec: {%s %s}}"
	s.admit(t, fmt.Sprintf(old, "example.com/a, example.com/b", onDB, containers))
	const class = "{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: %s}, globalDefault: %t}"
	s.admit(t, fmt.Sprintf(class, "usual", true))
	s.admit(t, fmt.Sprintf(class, "high", false))
	m.start(t, s.kubeconfig)
	m.register(t, s)
	s.sync(t, newRelease(t, load(t, writeFile(t, "podfit.yaml", []byte(ownersConfig)))), false)

	const set, daemons = "apps/v1 ReplicaSet nobody", "apps/v1 DaemonSet agent"
	require.EventuallyWithT(t, func(c *assert.CollectT) { // the webhook and the inventory each take their time
		_, err := s.submit(t, claiming("Pod", "p", set, onDB), client.DryRunAll)
		assert.ErrorContains(c, err, "[allowed-tolerations] Pod/p")
		_, err = s.submit(t, claiming("Pod", "p", set, ""), client.DryRunAll)
		assert.NoError(c, err)
	}, patience, interval)

	byName := fmt.Sprintf(nodeTerm, "{matchFields: [{key: metadata.name, operator: In, values: [general-1]}]}")
	for name, c := range map[string]struct{ manifest, rule string }{
		"an operator's Pod": {claiming("Pod", "p", "example.com/v1 Shop s", onDB), "allowed-tolerations"},
		"a DaemonSet's Pod": {claiming("Pod", "p", daemons, onDB), "allowed-tolerations"},
		"a Deployment":      {claiming("Deployment", "d", "example.com/v1 Shop s", onDB), "allowed-tolerations"},
		"a Job":             {claiming("Job", "j", "batch/v1 CronJob c", onDB), "allowed-tolerations"},
		"a node label":      {claiming("Pod", "p", set, "nodeSelector: {pool: db},"), "allowed-node-labels"},
		"a priority class":  {claiming("Pod", "p", set, "priorityClassName: high,"), "allowed-priority-classes"},
		"a placement":       {claiming("Pod", "agent-1", set, byName), "required-placement"},
	} {
		t.Run("denied to anyone: "+name, func(t *testing.T) {
			_, err := s.submit(t, c.manifest, client.DryRunAll)
			require.ErrorContains(t, err, "["+c.rule+"]")
		})
	}
	for name, c := range map[string]struct{ manifest, rule, controller string }{
		"a DaemonSet's tolerations": {claiming("Pod", "p", daemons, onCordoned), "allowed-tolerations", "daemon-set"},
		"a DaemonSet's affinity":    {claiming("Pod", "agent-1", daemons, byName), "required-placement", "daemon-set"},
		"a rule that is not opt-in": {claiming("Pod", "p", set, pinned), "node-name-pinned", "replicaset"},
		"a Deployment's waiver": {
			claiming("Pod", "p", "apps/v1 ReplicaSet waived-abc", onDB), "allowed-tolerations", "replicaset",
		},
	} {
		t.Run("only for Kubernetes' controller: "+name, func(t *testing.T) {
			assert.Contains(t, m.refusal(t, "tenant", c.manifest), "["+c.rule+"]")
			assert.Empty(t, m.refusal(t, "system:serviceaccount:kube-system:"+c.controller+"-controller", c.manifest))
			assert.Empty(t, m.refusal(t, "system:kube-controller-manager", c.manifest))
		})
	}

	t.Run("the pods of a Deployment are admitted, under its waiver too", func(t *testing.T) {
		s.admit(t, deployment("default", "plain", ""))
		s.admit(t, deployment("default", "waived", onDB))
		s.awaitPods(t, "plain")
		s.awaitPods(t, "waived")
	})

	t.Run("the pods of a DaemonSet are admitted", func(t *testing.T) {
		onLinux := fmt.Sprintf(nodeTerm, "{matchExpressions: [{key: kubernetes.io/os, operator: In, values: [linux]}]}")
		asDaemonSet := strings.NewReplacer("Deployment", "DaemonSet", "  replicas: 2\n", "")
		s.admit(t, asDaemonSet.Replace(deployment("default", "agent", onLinux+"hostNetwork: true,")))
		var pods corev1.PodList
		require.EventuallyWithT(t, func(c *assert.CollectT) {
			assert.NoError(c, s.List(t.Context(), &pods, client.MatchingLabels{"app": "agent"}))
			assert.Len(c, pods.Items, 2)
		}, patience, interval)
		assert.Len(t, pods.Items[0].Spec.Tolerations, 7)
		assert.Equal(t, "usual", pods.Items[0].Spec.PriorityClassName)
		label := client.RawPatch(types.MergePatchType, []byte(`{"metadata": {"labels": {"edited": "yes"}}}`))
		require.NoError(t, s.Patch(t.Context(), &pods.Items[0], label))
	})

	t.Run("an update of a pod answers only for what it adds", func(t *testing.T) {
		pod := parse(t, fmt.Sprintf(old, "", "", containers))
		patch := func(operation string) error {
			return s.Patch(t.Context(), pod, client.RawPatch(types.JSONPatchType, []byte("["+operation+"]")))
		}
		const dropFinalizer = `{"op": "remove", "path": "/metadata/finalizers/0"}`
		require.NoError(t, patch(dropFinalizer))
		err := patch(`{"op": "add", "path": "/spec/tolerations/-", "value": {"key": "gpu", "operator": "Exists"}}`)
		require.ErrorContains(t, err, "the toleration of gpu")
		require.NotContains(t, err.Error(), "the toleration of dedicated")
		require.NoError(t, s.Delete(t.Context(), pod))
		require.NoError(t, patch(dropFinalizer))
	})
}
