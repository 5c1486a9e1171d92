package config

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/podfit/podfit/internal/model/result"
	"github.com/podfit/podfit/internal/model/rule"
	"github.com/podfit/podfit/internal/model/strictyaml"
	"github.com/podfit/podfit/internal/util/wildcard"
)

var today = time.Date(2027, time.March, 10, 23, 59, 0, 0, time.UTC)

func parse(text string) (*Config, error) {
	file, err := strictyaml.Parse("podfit.yaml", []byte(text))
	if err != nil {
		return nil, err
	}
	return decode(file, today)
}

func mustParse(t testing.TB, text string) *Config {
	t.Helper()
	c, err := parse(text)
	require.NoError(t, err)
	return c
}

func sample(t testing.TB) string {
	t.Helper()
	data, err := os.ReadFile("testdata/v1.yaml")
	require.NoError(t, err)
	return string(data)
}

func TestVersion1StillReads(t *testing.T) {
	c := mustParse(t, sample(t))
	assert.Equal(t, map[string]rule.Setting{
		"node-name-pinned":         {Off: true},
		"pdb-blocks-drain":         {Level: result.Error},
		"require-spread":           {},
		"blanket-toleration":       {Off: true},
		"allowed-priority-classes": {Level: result.Warning, Parameters: map[string]any{"names": []any{"batch", "critical"}}},
	}, c.Rules)
	assert.Equal(t, []Waiver{
		{
			Rule: "selector-too-wide", Object: "StatefulSet/db-*", Namespace: "storage", Line: 13,
			Reason: "The selector is immutable, and changes with the next major version.",
			Until:  time.Date(2030, time.June, 30, 0, 0, 0, 0, time.UTC),
		},
		{Rule: "sibling-lacks-toleration", Object: "*", Reason: "Jobs run on the general pool.", Line: 18},
	}, c.Waivers)
}

func TestEncodingsReadAsTheCleanFile(t *testing.T) {
	clean := sample(t)
	crlf := strings.ReplaceAll(clean, "\n", "\r\n")
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(crlf)
	require.NoError(t, err)
	for name, text := range map[string]string{"CRLF": crlf, "a BOM": "\ufeff" + clean, "UTF-16 from PowerShell": utf16} {
		t.Run(name, func(t *testing.T) { assert.Equal(t, mustParse(t, clean), mustParse(t, text)) })
	}
}

func TestProblems(t *testing.T) {
	const waiver = "version: 1\nwaivers:\n- rule: r\n"
	for name, tc := range map[string]struct{ text, want string }{
		"a newer version hides its unknown keys": {
			"version: 2\nnovelty: 1", "podfit.yaml:1: version 2 is newer than this podfit reads (version 1); upgrade podfit",
		},
		"the version is required": {"rules: {}", "podfit.yaml:1: version is missing; start the file with `version: 1`"},
		"all problems come together": {
			"version: 1\nwavers: []\nrules:\n  a: warnign\n  b: {levels: info}",
			`podfit.yaml:2: unknown key "wavers" in the config; did you mean "waivers"?` + "\n" +
				`podfit.yaml:4: unknown level "warnign"; did you mean "warning"?` + "\n" +
				`podfit.yaml:5: unknown key "levels" in rule "b"; did you mean "level"?`,
		},
		"a rule is set once": {
			"version: 1\nrules:\n  a: off\n  a: error", `podfit.yaml:4: "a" is written twice in rules, first on line 3`,
		},
		"parameters are a mapping": {
			"version: 1\nrules: {a: {parameters: [x]}}", "podfit.yaml:2: parameters must be a mapping, not a list",
		},
		"a waiver needs a reason": {waiver + "  object: Job/a", "podfit.yaml:3: a waiver needs reason: why the finding is accepted"},
		"a blank reason is none": {
			waiver + "  object: Job/a\n  reason: ' '", "podfit.yaml:5: reason is blank; it must be why the finding is accepted",
		},
		"an object has a kind": {
			waiver + "  object: db\n  reason: x",
			`podfit.yaml:4: object must be Kind/name with * as the only wildcard, as in Job/migrate-* or "*", not "db"`,
		},
		"an ambiguous date is not guessed": {
			waiver + "  object: Job/a\n  reason: x\n  until: 01/02/2030",
			`podfit.yaml:6: until must be a date written YYYY-MM-DD, not "01/02/2030"`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := parse(tc.text)
			require.EqualError(t, err, tc.want)
			assert.True(t, result.IsBadInput(err))
		})
	}
}

func TestLoadTakesTheNearestConfigUpward(t *testing.T) {
	root := t.TempDir()
	deep := filepath.Join(root, "charts", "db", "templates")
	require.NoError(t, os.MkdirAll(deep, 0o755))
	t.Chdir(deep)

	c, err := Load("")
	require.NoError(t, err)
	assert.Equal(t, &Config{}, c)

	for _, dir := range []string{filepath.Join("..", "..", ".."), ".."} {
		path := filepath.Join(dir, "podfit.yaml")
		require.NoError(t, os.WriteFile(path, []byte("version: 1"), 0o600))
		c, err = Load("")
		require.NoError(t, err)
		assert.Equal(t, path, c.File)
	}

	_, err = Load("absent.yaml")
	assert.True(t, result.IsBadInput(err), "a config that is named must exist")
}

func FuzzConfig(f *testing.F) {
	f.Add(sample(f))
	f.Add("version: 1\nx-w: &w {rule: r, object: '*', reason: x}\nwaivers: [{<<: *w, until: 2020-01-01}, *w]")
	f.Fuzz(func(t *testing.T, text string) {
		c, err := parse(text)
		if err != nil {
			require.True(t, result.IsBadInput(err), err)
			return
		}
		for _, w := range c.Waivers {
			require.NotEmpty(t, w.Reason)
			require.NotEmpty(t, w.Rule)
			require.True(t, wildcard.Match(w.Object, w.Object))
		}
	})
}
