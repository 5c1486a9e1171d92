package progress

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestSilentOffATerminal(t *testing.T) {
	file, err := os.Create(filepath.Join(t.TempDir(), "log"))
	require.NoError(t, err)
	line := New(file)
	line.Set("working")
	line.Clear()
	require.NoError(t, file.Close())
	written, err := os.ReadFile(file.Name())
	require.NoError(t, err)
	assert.Empty(t, written)
}

func TestTextStaysOnOneErasableLine(t *testing.T) {
	var out strings.Builder
	line := &Line{out: &out, width: func() int { return 10 }}
	line.Clear()
	line.Set("a\x1b[2J\nb and much more")
	line.Clear()
	line.Clear()
	assert.Equal(t, eraseLine+"a [2J b a"+eraseLine, out.String())
}
