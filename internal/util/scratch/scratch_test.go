package scratch

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestNewClearsOnlyAbandonedFoldersOfItsPurpose(t *testing.T) {
	t.Setenv("TMPDIR", t.TempDir())
	open := func(purpose string, undo func(string) error) *Dir {
		dir, err := New(purpose, undo)
		require.NoError(t, err)
		t.Cleanup(func() { assert.NoError(t, dir.Remove()) })
		return dir
	}
	live, dead, other := open("a", nil), open("a", nil), open("b", nil)
	require.NoError(t, errors.Join(dead.Abandon(), other.Abandon()))

	open("a", func(string) error { return errors.New("the engine is down") })
	assert.DirExists(t, dead.Path, "it stays until what it records is undone")

	var undone []string
	open("a", func(path string) error {
		undone = append(undone, path)
		return nil
	})
	assert.Equal(t, []string{dead.Path}, undone)
	assert.NoDirExists(t, dead.Path)
	assert.DirExists(t, live.Path)
	assert.DirExists(t, other.Path)
}
