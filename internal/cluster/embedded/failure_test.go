package embedded

import (
	"context"
	"os"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/zap"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
)

func TestAFatalErrorOfEtcdFailsTheClusterAndNotTheProcess(t *testing.T) {
	temp := t.TempDir()
	t.Setenv("TMPDIR", temp)
	ctx, controlPlane := t.Context(), &Cluster{Workers: 1}
	err := controlPlane.Create(ctx)
	require.NoError(t, err)
	client := kubernetes.NewForConfigOrDie(controlPlane.KubernetesRestConfig())
	running, release := controlPlane.api.UntilFailure(ctx)
	defer release()

	etcd := controlPlane.store.etcd
	go func() { // as a commit fails: with the write lock held
		etcd.Server.Backend().BatchTx().Lock()
		etcd.GetLogger().Fatal("failed to commit tx", zap.Error(syscall.ENOSPC))
	}()

	<-running.Done()
	require.ErrorIs(t, context.Cause(running), syscall.ENOSPC)
	require.ErrorIs(t, controlPlane.Reset(ctx, nil), syscall.ENOSPC)
	_, err = client.CoreV1().Nodes().List(ctx, metav1.ListOptions{})
	require.ErrorIs(t, err, syscall.ENOSPC)
	require.NoError(t, controlPlane.Destroy(ctx))
	left, err := os.ReadDir(temp)
	require.NoError(t, err)
	assert.Empty(t, left)

	err = controlPlane.Create(ctx)
	require.NoError(t, err, "a new control plane starts")
	require.NoError(t, controlPlane.Destroy(ctx))
}
