package runner

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/podfit/podfit/internal/model/manifest"
	"github.com/podfit/podfit/internal/model/pool"
	"github.com/podfit/podfit/internal/placement/deploy"
	"github.com/podfit/podfit/internal/placement/settle"
	"github.com/podfit/podfit/internal/source/helm"
)

// These tests make the writes that a controller with a stale cache makes only now and then.

func decoded(t *testing.T, text string) []*manifest.Object {
	t.Helper()
	file := filepath.Join(t.TempDir(), "release.yaml")
	require.NoError(t, os.WriteFile(file, []byte(text), 0o600))
	loaded, err := testRunner.Checker.Load(t.Context(), []string{file}, helm.Options{})
	require.NoError(t, err)
	return loaded.Objects
}

func installed(t *testing.T, release string) *deploy.Installation {
	t.Helper()
	only := pool.Pool{Name: "only", Count: 1}
	require.NoError(t, testCluster.Reset(t.Context(), only.Nodes()))
	api, err := testCluster.API()
	require.NoError(t, err)
	installation, err := deploy.Open(t.Context(), deploy.Options{API: api, Pools: []pool.Pool{only}, IsWorkload: (*manifest.Object).IsWorkload})
	require.NoError(t, err)
	t.Cleanup(installation.Close)
	require.NoError(t, installation.Install(t.Context(), decoded(t, release)))
	return installation
}

func TestWhatIsMadeForADeletedWorkloadIsCollected(t *testing.T) {
	ctx := t.Context()
	installation := installed(t, deployment("gone", ""))
	late := []client.Object{settle.All[*appsv1.ReplicaSet](installation.State)[0].DeepCopy(), settle.All[*corev1.Pod](installation.State)[0].DeepCopy()}
	require.NoError(t, installation.Upgrade(ctx, decoded(t, barePod("stays"))))
	for _, object := range late {
		object.SetResourceVersion("")
		object.SetUID("")
		require.NoError(t, installation.API.Client.Create(ctx, object))
	}
	require.NoError(t, installation.Settle(ctx))

	assert.Empty(t, settle.All[*appsv1.ReplicaSet](installation.State))
	assert.Len(t, settle.All[*corev1.Pod](installation.State), 1)
	record, err := installation.Record(ctx)
	require.NoError(t, err)
	var owners []string
	for _, pod := range record.Pods {
		owners = append(owners, pod.Workload.String())
	}
	assert.Equal(t, []string{"Deployment/gone", "Pod/stays"}, owners)
}
