package render

import (
	"archive/tar"
	"compress/gzip"
	"context"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/podfit/podfit/internal/result"
)

func TestWorkThatNeverEndsIsAbandoned(t *testing.T) {
	release := make(chan struct{})
	defer close(release)
	_, err := bounded(t.Context(), time.Millisecond, func() (int, error) { <-release; return 0, nil })
	require.ErrorIs(t, err, ErrLimit)

	ctx, cancel := context.WithCancel(t.Context())
	_, err = bounded(ctx, time.Hour, func() (int, error) { cancel(); <-release; return 0, nil })
	require.ErrorIs(t, err, context.Canceled)
}

func TestHugeFileIsRefusedUnread(t *testing.T) {
	inFolder(t, map[string]string{"huge.yaml": ""})
	require.NoError(t, os.Truncate("huge.yaml", maxFileBytes+1))
	_, err := Paths(t.Context(), []string{"huge.yaml"}, Options{})
	require.EqualError(t, err, "huge.yaml: larger than the limit of 128 MiB for one file")
}

func TestArchiveThatExpandsTooFarIsRefused(t *testing.T) {
	inFolder(t, nil)
	file, err := os.Create("c.tgz")
	require.NoError(t, err)
	zipped := gzip.NewWriter(file)
	require.NoError(t, tar.NewWriter(zipped).WriteHeader(&tar.Header{Name: "c/values.yaml", Size: 1 << 30}))
	require.NoError(t, zipped.Close())
	require.NoError(t, file.Close())

	_, err = LoadChart(t.Context(), "c.tgz")
	require.ErrorContains(t, err, "exceeds maximum decompressed size")
	assert.True(t, result.IsBadInput(err))
}

func TestAliasesThatExpandTooFarAreRefusedEverywhere(t *testing.T) {
	// One long scalar, repeated: too few nodes for the parser's own guard.
	wide := "a: &a " + strings.Repeat("x", 1<<20) + "\nb: [" + strings.Repeat("*a, ", 40) + "]\n"
	deep := "l0: &l0 [x, x]\n"
	for i := 1; i < 40; i++ {
		deep += fmt.Sprintf("l%d: &l%[1]d [*l%d, *l%[2]d]\n", i, i-1)
	}
	for name, text := range map[string]string{"wide": wide, "deep": deep} {
		t.Run(name, func(t *testing.T) {
			inFolder(t, map[string]string{
				"v.yaml":               text,
				"own/Chart.yaml":       chartfile("c"),
				"own/values.yaml":      text,
				"out/Chart.yaml":       chartfile("c"),
				"out/templates/t.yaml": configMap("a") + text,
				"k/kustomization.yaml": "resources: [r.yaml]",
				"k/r.yaml":             configMap("a") + text,
			})
			_, err := Options{ValuesFiles: []string{"v.yaml"}}.MergedValues()
			require.ErrorContains(t, err, "v.yaml:1: aliases expand past the limit")
			for _, path := range []string{"own", "out", "k"} {
				_, err := Paths(t.Context(), []string{path}, Options{})
				require.ErrorContains(t, err, "aliases expand past the limit", path)
			}
		})
	}
}
