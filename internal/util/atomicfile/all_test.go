package atomicfile

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func threeChanges(t *testing.T) []Change {
	t.Helper()
	t.Chdir(t.TempDir())
	require.NoError(t, os.WriteFile("a", []byte("old a"), 0o600))
	require.NoError(t, os.WriteFile("c", []byte("old c"), 0o600))
	return []Change{
		{"a", []byte("old a"), []byte("new a")}, {"b", nil, []byte("new b")}, {"c", []byte("old c"), []byte("new c")},
	}
}

func folderContents(t *testing.T) map[string]string {
	t.Helper()
	entries, err := os.ReadDir(".")
	require.NoError(t, err)
	all := map[string]string{}
	for _, entry := range entries {
		data, err := os.ReadFile(entry.Name())
		require.NoError(t, err)
		all[entry.Name()] = string(data)
	}
	return all
}

func TestWriteAllWritesEveryFileAndKeepsItsMode(t *testing.T) {
	changes := threeChanges(t)
	before, err := os.Stat("a")
	require.NoError(t, err)
	require.NoError(t, WriteAll(changes))
	assert.Equal(t, map[string]string{"a": "new a", "b": "new b", "c": "new c"}, folderContents(t))
	after, err := os.Stat("a")
	require.NoError(t, err)
	assert.Equal(t, before.Mode(), after.Mode())
}

func TestWriteAllKeepsWhatSomeoneWroteMeanwhile(t *testing.T) {
	changes := threeChanges(t)
	require.NoError(t, os.WriteFile("c", []byte("theirs"), 0o600))
	require.ErrorContains(t, WriteAll(changes), "c has changed")
	assert.Equal(t, map[string]string{"a": "old a", "c": "theirs"}, folderContents(t))
}

func TestWriteAllUndoesItsWorkIfTheLastRenameFails(t *testing.T) {
	err := stageAll(threeChanges(t), nil, func(from, to string) error {
		if filepath.Base(to) == "c" {
			return errors.New("busy")
		}
		return os.Rename(from, to)
	})
	require.EqualError(t, err, "write c: busy")
	assert.Equal(t, map[string]string{"a": "old a", "c": "old c"}, folderContents(t))
}
