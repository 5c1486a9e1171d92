package kind

import (
	"cmp"
	"context"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/podfit/podfit/internal/model/pool"
	"github.com/podfit/podfit/internal/scheduling"
	"github.com/podfit/podfit/internal/scheduling/filter"
)

// Each pod is bound to a real worker, and must run there exactly if podfit says that it would.
func TestOnKindKubeletsAgreeWithTheStandIn(t *testing.T) {
	if os.Getenv("PODFIT_CLUSTER") != "kind" {
		t.Skip("it needs a container engine: run make test-kind")
	}
	ctx, c := t.Context(), New(1)
	require.NoError(t, c.Create(ctx))
	t.Cleanup(func() { assert.NoError(t, c.Destroy(context.Background())) })
	taints := []corev1.Taint{{Key: "spot", Effect: corev1.TaintEffectNoExecute}, {Key: "db", Effect: corev1.TaintEffectNoSchedule}}
	require.NoError(t, c.Reset(ctx, pool.Pool{Name: "only", Count: 1, Taints: taints}.Nodes()))
	node, err := c.api.Clientset.CoreV1().Nodes().Get(ctx, c.name+"-worker", metav1.GetOptions{})
	require.NoError(t, err)
	pods := c.api.Clientset.CoreV1().Pods(metav1.NamespaceSystem)

	const hostPort = `spec: {containers: [{ports: [{containerPort: 80, hostPort: 8080}]}]}`
	now := filter.View{Nodes: []scheduling.Node{{Node: node}}}
	for _, row := range []struct {
		name, pod string
		runs      bool
	}{
		{"untolerated-no-schedule", `{}`, true},
		{"own-system", `spec: {os: {name: linux}}`, true},
		{"other-system", `spec: {os: {name: windows}}`, false},
		{"other-system-label", `metadata: {labels: {kubernetes.io/os: windows}}`, false},
		{"beta-label", `spec: {nodeSelector: {beta.kubernetes.io/os: linux}}`, true},
		{"wrong-selector", `spec: {nodeSelector: {pool: gone}}`, false},
		{"untolerated-no-execute", `spec: {tolerations: []}`, false},
		{"toleration-runs-out", `spec: {tolerations: [{key: spot, operator: Exists, effect: NoExecute, tolerationSeconds: 0}]}`, false},
		{"too-large", `spec: {containers: [{resources: {requests: {cpu: "9000"}}}]}`, false},
		{"unknown-resource", `spec: {containers: [{resources: {limits: {example.com/dongle: "1"}}}]}`, true},
		{"free-port", hostPort, true},
		{"taken-port", hostPort, false},
	} {
		pod := &corev1.Pod{Spec: corev1.PodSpec{
			NodeName: node.Name, Containers: make([]corev1.Container, 1), AutomountServiceAccountToken: new(false),
			Tolerations: []corev1.Toleration{{Key: "spot", Operator: corev1.TolerationOpExists}},
		}}
		if row.name == "toleration-runs-out" {
			pod.Spec.Tolerations = nil
		}
		require.NoError(t, yaml.Unmarshal([]byte(row.pod), pod))
		pod.Name, pod.Spec.Containers[0].Name, pod.Spec.Containers[0].Image = row.name, "main", c.api.StandInImage
		pod, err = pods.Create(ctx, pod, metav1.CreateOptions{})
		require.NoError(t, err)

		filters, err := filter.NewFilters(ctx, now)
		require.NoError(t, err)
		refusal, err := filters.KubeletRefusal(ctx, pod)
		require.NoError(t, err)
		assert.Equal(t, row.runs, cmp.Or(refusal, scheduling.WhyNotRunning(pod, node)) == "", "podfit on %s", row.name)

		require.EventuallyWithT(t, func(t *assert.CollectT) {
			now, err := pods.Get(ctx, pod.Name, metav1.GetOptions{})
			ended := apierrors.IsNotFound(err) || now.DeletionTimestamp != nil || now.Status.Phase == corev1.PodFailed
			assert.True(t, row.runs && !ended && now.Status.Phase == corev1.PodRunning || !row.runs && ended, now.Status.String())
		}, 2*time.Minute, pollInterval, "the kubelet on %s", row.name)
		if row.runs {
			now.Pods = append(now.Pods, pod)
		}
	}
}
