package gatekeeper

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/podfit/podfit/internal/model/manifest"
	"github.com/podfit/podfit/internal/model/result"
	"github.com/podfit/podfit/internal/source"
	"github.com/podfit/podfit/internal/source/helm"
)

func export(t *testing.T, configFile string) (*Bundle, Files) {
	t.Helper()
	b, _, _ := build(t, newChecker(t, configFile), Options{Enforcement: Deny})
	files, err := b.Files()
	require.NoError(t, err)
	return b, files
}

func TestExportFolder(t *testing.T) {
	bundle, plain := export(t, "")
	_, configured := export(t, "testdata/podfit.yaml")
	written := func(t *testing.T) string {
		dir := filepath.Join(t.TempDir(), "new", "out")
		changes, err := plain.Write(dir)
		require.NoError(t, err)
		require.Len(t, changes, len(plain))
		return dir
	}
	const dropped = "constraints/podfit-deprecated-node-label.yaml"

	t.Run("a second export has the same bytes", func(t *testing.T) {
		_, again := export(t, "")
		changes, err := again.Compare(written(t))
		require.NoError(t, err)
		assert.Empty(t, changes)
	})

	t.Run("kustomize builds every object, and no example", func(t *testing.T) {
		loaded, err := source.LoadPaths(t.Context(), nil, []string{filepath.Join(written(t), "kustomization.yaml")}, helm.Options{})
		require.NoError(t, err)
		docs := loaded.Documents
		objects, _, err := manifest.Decode(docs, manifest.Options{})
		require.NoError(t, err)
		waves := map[string]int{}
		for _, object := range objects {
			waves[object.GetAnnotations()["argocd.argoproj.io/sync-wave"]+" "+object.GroupVersionKind().Group]++
		}
		assert.Equal(t, map[string]int{
			"0 syncset.gatekeeper.sh": 1, "1 templates.gatekeeper.sh": len(bundle.Rules), "2 constraints.gatekeeper.sh": len(bundle.Rules),
		}, waves)
	})

	t.Run("a new config makes it stale, and only podfit's files go", func(t *testing.T) {
		dir := written(t)
		copied, notes := filepath.Join(dir, "constraints", "ours.yaml"), filepath.Join(dir, "notes.md")
		require.NoError(t, os.WriteFile(copied, plain[dropped], 0o600))
		require.NoError(t, os.WriteFile(notes, nil, 0o600))

		stale, err := configured.Compare(dir)
		require.NoError(t, err)
		assert.Subset(t, stale, []Change{
			{Verb: Remove, Name: dropped},
			{Verb: Update, Name: "constraints/podfit-node-name-pinned.yaml"},
			{Verb: Create, Name: "templates/podfit-allowed-priority-classes.yaml"},
		})
		assert.FileExists(t, filepath.Join(dir, dropped), "comparing changes nothing")

		changes, err := configured.Write(dir)
		require.NoError(t, err)
		assert.Equal(t, stale, changes)
		assert.NoFileExists(t, filepath.Join(dir, dropped))
		assert.NoDirExists(t, filepath.Join(dir, "tests", "deprecated-node-label"))
		assert.FileExists(t, copied)
		assert.FileExists(t, notes)
		stale, err = configured.Compare(dir)
		require.NoError(t, err)
		assert.Empty(t, stale)
	})

	t.Run("Windows line ends are no difference", func(t *testing.T) {
		dir := written(t)
		require.NoError(t, os.WriteFile(filepath.Join(dir, dropped), bytes.ReplaceAll(plain[dropped], []byte("\n"), []byte("\r\n")), 0o600))
		changes, err := plain.Compare(dir)
		require.NoError(t, err)
		assert.Empty(t, changes)
		changes, err = configured.Compare(dir)
		require.NoError(t, err)
		assert.Contains(t, changes, Change{Verb: Remove, Name: dropped})
	})

	t.Run("someone else's file is refused before anything is written", func(t *testing.T) {
		dir := t.TempDir()
		require.NoError(t, os.WriteFile(filepath.Join(dir, "kustomization.yaml"), []byte("resources: []\n"), 0o600))
		_, err := plain.Write(dir)
		require.ErrorContains(t, err, "kustomization.yaml: podfit did not write this file")
		assert.True(t, result.IsBadInput(err))
		assert.NoDirExists(t, filepath.Join(dir, "constraints"))
	})
}
