package render

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// stderrOf returns what work writes to os.Stderr.
func stderrOf(t *testing.T, work func()) string {
	t.Helper()
	file, err := os.Create(filepath.Join(t.TempDir(), "stderr"))
	require.NoError(t, err)
	original := os.Stderr
	os.Stderr = file
	defer func() { os.Stderr = original }()
	work()
	assert.Same(t, file, os.Stderr)
	require.NoError(t, file.Close())
	text, err := os.ReadFile(file.Name())
	require.NoError(t, err)
	return string(text)
}

func TestDeprecatedKustomizeFieldsWorkInSilence(t *testing.T) {
	inFolder(t, map[string]string{
		"base/kustomization.yaml": "resources: [map.yaml]\ncommonLabels: {team: a}",
		"base/map.yaml":           configMap("settings"),
		"prod/kustomization.yaml": "bases: [../base]\npatchesStrategicMerge: [patch.yaml]",
		"prod/patch.yaml":         configMap("settings") + "data: {tier: prod}",
	})
	assert.Empty(t, stderrOf(t, func() {
		docs, err := Paths(t.Context(), []string{"prod"}, Options{})
		require.NoError(t, err)
		require.Len(t, docs, 1)
		assert.Contains(t, string(docs[0].YAML), "team: a")
		assert.Contains(t, string(docs[0].YAML), "tier: prod")
	}))
}

func TestWarningFilterPassesOtherLines(t *testing.T) {
	assert.Equal(t, "first\nlast", stderrOf(t, func() {
		var filter warningFilter
		filter.expect([]byte("bases: [a]"))
		fmt.Fprint(os.Stderr, "first\n# Warning: 'bases' is deprecated.\nlast")
		filter.stop()
	}))
}
