package kind

import (
	"context"
	"os"
	"testing"
	"time"

	"github.com/podfit/podfit/internal/cluster"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podfit/podfit/internal/model/pool"
)

func TestOnKindResetWaitsForThoseWhoCacheNodes(t *testing.T) {
	if os.Getenv("PODFIT_CLUSTER") != "kind" {
		t.Skip("it needs a container engine: run make test-kind")
	}
	c := New(1)
	require.NoError(t, c.Create(t.Context()))
	t.Cleanup(func() { assert.NoError(t, c.Destroy(context.Background())) })
	signal := func(name, process string) {
		_, err := c.onControlPlane(c.name, "pkill", "--signal", name, "--exact", process)
		require.NoError(t, err)
	}
	stamp := func() string {
		worker, err := c.api.Clientset.CoreV1().Nodes().Get(t.Context(), c.name+"-worker", metav1.GetOptions{})
		require.NoError(t, err)
		return worker.Labels[stampLabel]
	}
	podsOut := func() bool {
		pods, err := c.api.Clientset.CoreV1().Pods("").List(t.Context(), metav1.ListOptions{LabelSelector: cluster.AppliedLabel})
		return err == nil && len(pods.Items) > 0
	}

	for _, process := range []string{"kube-scheduler", "kubelet"} {
		wanted := pool.Pool{Name: process, Count: 1}.Nodes()
		signal("STOP", process)
		reset := make(chan error, 1)
		go func() { reset <- c.Reset(t.Context(), wanted) }()
		require.Eventually(t, podsOut, nodeSyncTimeout, pollInterval)
		require.Never(t, func() bool { return len(reset) > 0 }, time.Second, pollInterval, "Reset did not wait for %s", process)
		signal("CONT", process)
		require.NoError(t, <-reset)
		assert.False(t, podsOut())

		called := stamp()
		require.NoError(t, c.Reset(t.Context(), wanted))
		assert.Equal(t, called, stamp(), "nodes that stay as they were need no wait")
	}
}
