//go:build linux

package main

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/kind/pkg/cluster"
)

// onKind returns a function that lists the clusters that were not there when the test began.
func onKind(t *testing.T) (*workspace, *cluster.Provider, func() []string) {
	t.Helper()
	if os.Getenv("PODFIT_CLUSTER") != "kind" {
		t.Skip("it needs a container engine: run make test-kind")
	}
	provider := cluster.NewProvider()
	before, err := provider.List()
	require.NoError(t, err)
	return newWorkspace(t), provider, func() []string {
		now, err := provider.List()
		assert.NoError(t, err) //nolint:testifylint // Eventually calls this from another goroutine.
		return slices.DeleteFunc(now, func(name string) bool { return slices.Contains(before, name) })
	}
}

func TestOnKindASignalDuringCreationLeavesNothing(t *testing.T) {
	w, _, made := onKind(t)
	for _, signal := range stopSignals {
		p := w.podfit("test", "--cluster", "kind").start()
		w.await("the first node", func() bool { return len(made()) > 0 })
		require.NoError(t, p.Process.Signal(signal))
		p.ends(3, "podfit: interrupted")
		assert.Empty(t, made())
		assert.Empty(t, w.leftovers())
	}
}

func TestOnKindOnlyPodfitsOwnClustersAreReusedOrDeleted(t *testing.T) {
	w, provider, made := onKind(t)
	const namesake = "podfit-not-ours"
	kubeconfig := filepath.Join(t.TempDir(), "kubeconfig")
	t.Cleanup(func() { assert.NoError(t, provider.Delete(namesake, kubeconfig)) })
	require.NoError(t, provider.Create(namesake, cluster.CreateWithKubeconfigPath(kubeconfig),
		cluster.CreateWithNodeImage(os.Getenv("KIND_NODE_IMAGE")), cluster.CreateWithStopBeforeSettingUpKubernetes(true)))

	killed := w.podfit("test", "--cluster", "kind").start()
	w.await("the nodes of the run to kill", func() bool {
		return slices.ContainsFunc(made(), func(name string) bool {
			nodes, _ := provider.ListNodes(name)
			return len(nodes) == 2
		})
	})
	require.NoError(t, killed.Process.Kill())
	killed.ends(-1, "")

	keep := func() string {
		p := w.podfit("test", "--cluster", "kind", "--keep").start()
		p.ends(0, "kept the kind cluster")
		return regexp.MustCompile(`podfit-\w+`).FindString(p.stderr.String())
	}
	kept := keep()
	assert.ElementsMatch(t, []string{namesake, kept}, made(), "the killed run's cluster is gone")
	assert.Equal(t, kept, keep())

	w.podfit("test", "--cluster", "kind").start().ends(0, "")
	assert.Equal(t, []string{namesake}, made())
	assert.Empty(t, w.leftovers())
}
