package worker

import (
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestNoFileDescriptorsIsTheEnvironmentsFault(t *testing.T) {
	var files syscall.Rlimit
	require.NoError(t, syscall.Getrlimit(syscall.RLIMIT_NOFILE, &files))
	w := newWorker(t)
	require.NoError(t, syscall.Setrlimit(syscall.RLIMIT_NOFILE, &syscall.Rlimit{Cur: 3, Max: files.Max}))
	_, err := w.Call(t.Context(), 1, "")
	require.NoError(t, syscall.Setrlimit(syscall.RLIMIT_NOFILE, &files))
	require.ErrorIs(t, err, ErrFailed)
	require.ErrorIs(t, err, syscall.EMFILE)

	_, err = w.Call(t.Context(), 1, "")
	require.NoError(t, err)
}
