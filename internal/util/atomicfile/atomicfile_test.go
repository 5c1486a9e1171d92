package atomicfile

import (
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// contents maps every file of a folder to its text.
func contents(t *testing.T, dir string) map[string]string {
	t.Helper()
	entries, err := os.ReadDir(dir)
	require.NoError(t, err)
	all := map[string]string{}
	for _, entry := range entries {
		data, err := os.ReadFile(filepath.Join(dir, entry.Name()))
		require.NoError(t, err)
		all[entry.Name()] = string(data)
	}
	return all
}

func TestWriteReplacesThroughALinkAndKeepsTheMode(t *testing.T) {
	dir := t.TempDir()
	target, link := filepath.Join(dir, "target"), filepath.Join(dir, "link")
	require.NoError(t, Write(target, []byte("old")))
	require.NoError(t, os.Chmod(target, 0o600))
	require.NoError(t, os.Symlink("target", link))

	require.NoError(t, Write(link, []byte("new")))

	assert.Equal(t, map[string]string{"target": "new", "link": "new"}, contents(t, dir))
	info, err := os.Stat(target)
	require.NoError(t, err)
	assert.Equal(t, fs.FileMode(0o600), info.Mode())
}

func TestCreateNeverOverwrites(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "suite")
	require.NoError(t, Create(path, []byte("first")))
	require.ErrorIs(t, Create(path, []byte("second")), fs.ErrExist)
	assert.Equal(t, map[string]string{"suite": "first"}, contents(t, dir))
}

func TestAFailureLeavesNothingBehind(t *testing.T) {
	dir := t.TempDir()
	err := stage(filepath.Join(dir, "report"), []byte("data"), func(string) error { return fs.ErrPermission })
	require.ErrorIs(t, err, fs.ErrPermission)
	assert.Empty(t, contents(t, dir))
}

func TestAnErrorNamesTheFileThatWasAskedFor(t *testing.T) {
	path := filepath.Join(t.TempDir(), "absent", "report")
	assert.EqualError(t, Write(path, nil), "write "+path+": no such file or directory")
}
