package baseline

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/podfit/podfit/internal/model/result"
)

func toleration(file, index string) result.Finding {
	return result.Finding{
		Rule: "invalid-field", Object: "Job/migrate", Namespace: "default", File: file,
		Path: "spec.template.spec.tolerations[" + index + "].value",
	}
}

// project makes the working folder one with two manifests and the version-1 baseline, and returns the baseline's text.
func project(t *testing.T) string {
	t.Helper()
	text, err := os.ReadFile("testdata/v1.json")
	require.NoError(t, err)
	t.Chdir(t.TempDir())
	require.NoError(t, os.Mkdir("manifests", 0o755))
	for name, data := range map[string][]byte{"baseline.json": text, "manifests/db.yaml": nil, "manifests/other.yaml": nil} {
		require.NoError(t, os.WriteFile(name, data, 0o600))
	}
	return string(text)
}

func accepted(t *testing.T, path string, findings ...result.Finding) []bool {
	t.Helper()
	b, err := Read(path)
	require.NoError(t, err)
	b.Apply(findings)
	var marks []bool
	for _, f := range findings {
		marks = append(marks, f.Baselined)
	}
	return marks
}

func TestVersion1IsWrittenToTheByteInAnyOrder(t *testing.T) {
	want := project(t)
	findings := []result.Finding{
		toleration("manifests/db.yaml", "0"), toleration("./manifests/db.yaml", "1"),
		{Rule: "node-name-pinned", Object: "Deployment/web", Namespace: "web", File: "<stdin>", Line: 4, Message: "not recorded"},
		{Rule: "selector-too-wide", Waiver: "left to its waiver"},
	}
	for range 2 {
		require.NoError(t, New("new.json", findings).Write("new.json"))
		got, err := os.ReadFile("new.json")
		require.NoError(t, err)
		assert.Equal(t, want, string(got))
		slices.Reverse(findings)
	}
}

func TestMovedLinesAreAcceptedButOneMoreIsNew(t *testing.T) {
	project(t)
	moved := toleration("manifests/db.yaml", "5")
	moved.Line, moved.Message = 99, "worded anew"
	waived := moved
	waived.Waiver = "uses up no entry"
	assert.Equal(t, []bool{false, true, true, false}, accepted(t, "baseline.json", waived, moved, moved, moved))
}

func TestAnotherWorkingFolder(t *testing.T) {
	project(t)
	absolute, err := filepath.Abs("manifests/db.yaml")
	require.NoError(t, err)
	link := filepath.Join(t.TempDir(), "link")
	require.NoError(t, os.Symlink(filepath.Dir(absolute), link))
	t.Chdir(link)
	assert.Equal(t, []bool{true, true}, accepted(t, "../baseline.json", toleration("db.yaml", "0"), toleration(absolute, "0")))
}

func TestAnEntryFollowsItsObjectOnlyOnceItsFileIsGone(t *testing.T) {
	project(t)
	elsewhere := toleration("manifests/other.yaml", "0")
	assert.Equal(t, []bool{false}, accepted(t, "baseline.json", elsewhere))
	require.NoError(t, os.Remove("manifests/db.yaml"))
	assert.Equal(t, []bool{true}, accepted(t, "baseline.json", elsewhere))
}

func TestAnEmptyBaselineAcceptsNothing(t *testing.T) {
	project(t)
	require.NoError(t, New("baseline.json", nil).Write("baseline.json"))
	assert.Equal(t, []bool{false}, accepted(t, "baseline.json", toleration("manifests/db.yaml", "0")))
}

func TestEncodingsReadAsTheCleanFile(t *testing.T) {
	clean := project(t)
	want, err := parse("baseline.json", []byte(clean))
	require.NoError(t, err)
	crlf := strings.ReplaceAll(clean, "\n", "\r\n")
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(crlf)
	require.NoError(t, err)
	for _, text := range []string{crlf, "\ufeff" + clean, utf16, strings.ReplaceAll(clean, "  ", "\t")} {
		got, err := parse("baseline.json", []byte(text))
		require.NoError(t, err)
		assert.Equal(t, want, got)
	}
}

func TestProblems(t *testing.T) {
	for text, want := range map[string]string{
		`{"version": 2, "entries": []}`:                            "b.json:1: version 2 is newer than this podfit reads (version 1); upgrade podfit",
		`{"version": 1}`:                                           "b.json:1: findings is missing; write a baseline with --write-baseline",
		`{"version": 1, "findings": [{"object": "Job/a"}]}`:        "b.json:1: an entry of findings needs a rule",
		`{"version": 1, "findings": [{"rule": "r", "count": -1}]}`: `b.json:1: count must be a whole number from 1 to 2147483647, not "-1"`,
		"": "b.json: the file is empty",
	} {
		_, err := parse("b.json", []byte(text))
		require.EqualError(t, err, want)
		assert.True(t, result.IsBadInput(err))
	}
}
