package example

import (
	"context"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/e2e-framework/klient/wait"
	"sigs.k8s.io/e2e-framework/klient/wait/conditions"
	"sigs.k8s.io/e2e-framework/pkg/env"
	"sigs.k8s.io/e2e-framework/pkg/envconf"
	"sigs.k8s.io/e2e-framework/pkg/features"

	"github.com/podfit/podfit/harness"
	"github.com/podfit/podfit/harness/embedded"
)

var (
	cluster = embedded.NewProvider() // or kind.NewProvider()
	testenv env.Environment
)

func TestMain(m *testing.M) {
	testenv = harness.NewEnvironment(cluster)
	os.Exit(testenv.Run(m))
}

// A test of your own, on workers that the harness labels and taints.
func TestPodFollowsItsSelector(t *testing.T) {
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: "db", Namespace: "default"},
		Spec: corev1.PodSpec{
			NodeSelector: map[string]string{"pool": "db"},
			Tolerations:  []corev1.Toleration{{Key: "dedicated", Value: "db"}},
			Containers:   []corev1.Container{{Name: "db", Image: "example.invalid/db:1"}},
		},
	}
	nodeOfPod := func(ctx context.Context, t *testing.T, config *envconf.Config) *corev1.Node {
		var node corev1.Node
		require.NoError(t, config.Client().Resources().Get(ctx, pod.Spec.NodeName, "", &node))
		return &node
	}
	testenv.Test(t, features.New("dedicated pool").
		Setup(func(ctx context.Context, t *testing.T, config *envconf.Config) context.Context {
			ctx, err := harness.LabelAndTaintWorkers(
				harness.Pool{Count: 1, Zones: []string{"a"}, Labels: map[string]string{"pool": "db"}, Taints: []string{"dedicated=db:NoSchedule"}},
			)(ctx, config)
			require.NoError(t, err)
			return ctx
		}).
		Assess("the pod lands there", func(ctx context.Context, t *testing.T, config *envconf.Config) context.Context {
			resources := config.Client().Resources()
			require.NoError(t, resources.Create(ctx, pod))
			require.NoError(t, wait.For(conditions.New(resources).PodReady(pod), wait.WithInterval(10*time.Millisecond), wait.WithTimeout(time.Minute)))
			node := nodeOfPod(ctx, t, config)
			assert.Equal(t, "a", node.Labels[corev1.LabelTopologyZone])
			assert.Len(t, node.Spec.Taints, 1)
			return ctx
		}).
		Teardown(func(ctx context.Context, t *testing.T, config *envconf.Config) context.Context {
			ctx, err := harness.RestoreWorkers()(ctx, config)
			require.NoError(t, err)
			node := nodeOfPod(ctx, t, config)
			assert.NotEqual(t, "db", node.Labels["pool"])
			return ctx
		}).Feature())
}

// A suite file, with one feature for each case.
func TestSuite(t *testing.T) {
	harness.RunSuites(t, testenv, cluster, "../../suites/manager.suite.yaml")
}
