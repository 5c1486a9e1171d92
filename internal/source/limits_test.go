package source

import (
	"archive/tar"
	"compress/gzip"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/podfit/podfit/internal/model/result"
	"github.com/podfit/podfit/internal/model/yamldoc"
	"github.com/podfit/podfit/internal/source/helm"
	"github.com/podfit/podfit/internal/source/render"
)

func TestHugeFileIsRefusedUnread(t *testing.T) {
	inFolder(t, map[string]string{"huge.yaml": ""})
	require.NoError(t, os.Truncate("huge.yaml", yamldoc.MaxBytes+1))
	_, err := renderPaths(t, "huge.yaml")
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

	_, err = helm.OpenChart(t.Context(), "c.tgz", helm.Options{})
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
			_, err := helm.Options{ValuesFiles: []string{"v.yaml"}}.MergedValues()
			require.ErrorContains(t, err, "v.yaml:1: aliases expand past the limit")
			for _, path := range []string{"own", "out", "k"} {
				_, err := renderPaths(t, path)
				require.ErrorContains(t, err, "aliases expand past the limit", path)
			}
		})
	}
}

// tarball packs files, given as name and text in turn, without loading them as Helm's packager would.
func tarball(t *testing.T, files ...string) string {
	t.Helper()
	var packed strings.Builder
	zipped := gzip.NewWriter(&packed)
	archive := tar.NewWriter(zipped)
	for file := range slices.Chunk(files, 2) {
		require.NoError(t, archive.WriteHeader(&tar.Header{Name: file[0], Size: int64(len(file[1]))}))
		_, err := archive.Write([]byte(file[1]))
		require.NoError(t, err)
	}
	require.NoError(t, errors.Join(archive.Close(), zipped.Close()))
	return packed.String()
}

func TestValuesAreHeldToTheLimitsWhereverTheyLie(t *testing.T) {
	some := "a: &a " + strings.Repeat("x", 1<<16) + "\nb: [" + strings.Repeat("*a, ", 200) + "]\n"
	for want, values := range map[string]string{
		"aliases expand past the limit": some + "---\n" + some,
		"nested deeper than the limit":  "a: " + strings.Repeat("[", 300) + strings.Repeat("]", 300),
		":2: not valid YAML":            "a: 1\nb 2\nc: 3\n",
	} {
		t.Run(want, func(t *testing.T) {
			sub := tarball(t, "sub/Chart.yaml", chartfile("sub"), "sub/values.yaml", values)
			nested := tarball(t, "c/Chart.yaml", chartfile("c"), "c/charts/sub-1.0.0.tgz", sub)
			inFolder(t, map[string]string{
				"v.yaml":                         values,
				"folder/Chart.yaml":              chartfile("c"),
				"folder/charts/sub/Chart.yaml":   chartfile("sub"),
				"folder/charts/sub/values.yaml":  values,
				"packed/Chart.yaml":              chartfile("c"),
				"packed/charts/sub-1.0.0.tgz":    sub,
				"sub.tgz":                        sub,
				"nested.tgz":                     nested,
				"ignored/Chart.yaml":             chartfile("c"),
				"ignored/.helmignore":            "charts/sub",
				"ignored/charts/sub/values.yaml": values,
			})
			_, err := helm.Options{ValuesFiles: []string{"v.yaml"}}.MergedValues()
			require.ErrorContains(t, err, want)
			for path, file := range map[string]string{
				"folder": "charts/sub/values.yaml", "packed": "charts/sub-1.0.0.tgz/values.yaml",
				"sub.tgz": "values.yaml", "nested.tgz": "charts/sub-1.0.0.tgz/values.yaml",
			} {
				_, err := helm.OpenChart(t.Context(), path, helm.Options{})
				require.ErrorContains(t, err, want, path)
				assert.Equal(t, filepath.Join(path, file), result.InputErrors(err)[0].File)
			}
			_, err = helm.OpenChart(t.Context(), "ignored", helm.Options{})
			require.NoError(t, err)
		})
	}
}

func TestRunawayTemplatesAreNamedAndLeaveTheNextSourceAlone(t *testing.T) {
	for template, want := range map[string]string{
		`{{ tpl .Values.self . }}`:                                             "16 MiB of stack: a tpl",
		`{{ define "a" }}{{ template "a" }}{{ end }}{{ template "a" }}`:        "16 MiB of stack",
		`{{ $d := dict }}{{ $_ := set $d "d" $d }}{{ print $d }}`:              "16 MiB of stack",
		`{{ $s := repeat 1000000 "x" }}{{ replace "x" (repeat 3000 "y") $s }}`: "2 GiB of memory",
	} {
		t.Run(want, func(t *testing.T) {
			inFolder(t, map[string]string{
				"bad/Chart.yaml": chartfile("bad"), "bad/values.yaml": `self: "{{ tpl .Values.self . }}"`,
				"bad/templates/a.yaml": configMap("a"), "bad/templates/z.yaml": configMap("z"),
				"bad/templates/t.yaml": `{{ include "bad/templates/a.yaml" . }}` + template,
				"good/Chart.yaml":      chartfile("good"), "good/templates/t.yaml": configMap("a"),
			})
			docs, err := renderPaths(t, "bad", "good")
			require.ErrorContains(t, err, "bad/templates/t.yaml: rendering is past the limit of "+want)
			require.ErrorIs(t, err, render.ErrLimit)
			assert.True(t, result.IsBadInput(err))
			assert.Equal(t, []string{"good/templates/t.yaml"}, filesOf(docs))
		})
	}
}

func TestAKustomizationWithTooManyDocumentsIsRefusedBeforeItIsBuilt(t *testing.T) {
	inFolder(t, map[string]string{
		"large/kustomization.yaml": "resources: [a.yaml, b.yaml]", "large/a.yaml": configMap("a"),
		"large/b.yaml":             strings.Repeat("---\n{kind: ConfigMap}\n", 5000),
		"small/kustomization.yaml": "configMapGenerator: [{name: a, files: [log=a.json]}]",
		"small/a.json":             strings.Repeat(`{"apiVersion": "v1"}`+"\n", 5001),
	})
	docs, err := renderPaths(t, "large", "small")
	require.ErrorContains(t, err, "large/kustomization.yaml: its resources and patches are past the limit of 5000 documents")
	assert.True(t, result.IsBadInput(err))
	assert.Equal(t, []string{"small/kustomization.yaml"}, filesOf(docs))
}
