package suite

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/podfit/podfit/internal/model/pool"
	"github.com/podfit/podfit/internal/model/result"
	"github.com/podfit/podfit/internal/model/strictyaml"
	"github.com/podfit/podfit/internal/source"
)

// inProject makes the working folder one whose t/ holds the files that the suites here name.
func inProject(tb testing.TB) {
	tb.Helper()
	tb.Chdir(tb.TempDir())
	fill(tb, "t")
}

func fill(tb testing.TB, dir string) {
	tb.Helper()
	for name, text := range map[string]string{
		"chart/Chart.yaml": "", "next/Chart.yaml": "", "app.yaml": "", "app2.yaml": "", "given.yaml": "", "values.yaml": "",
		"pools.yaml": "edge: {count: 2}", "bad-pools.yaml": "edge:\n  cuont: 2",
	} {
		write(tb, filepath.Join(dir, name), text)
	}
}

func write(tb testing.TB, path, text string) {
	tb.Helper()
	require.NoError(tb, os.MkdirAll(filepath.Dir(path), 0o700))
	require.NoError(tb, os.WriteFile(path, []byte(text), 0o600))
}

func load(t *testing.T, text string) (*Suite, error) {
	t.Helper()
	write(t, "t/a.suite.yaml", text)
	return Load("t/a.suite.yaml", source.HoldsChart)
}

const header = "version: 1\nsource: chart\nnodes: {db: {count: 2, zones: [a, b, c]}}\ncases:\n"

const whole = `version: 1
name: wholé
source: chart
x-db: &db {pods: "*", onlyOn: [db]}
nodes:
  general: {count: 1}
  db: {count: 2, zones: [a, b]}
given: [given.yaml]
kubeVersion: 1.30
apiVersions: [example.com/v1]
operator: {crds: given.yaml, command: [./manager, --workers, 2]}
cases:
  - name: first
    values: {tls: {enabled: yes}, replicas: 3}
    valuesFiles: [values.yaml]
    findings: [pdb-blocks-drain]
    expect:
      - {<<: *db, neverOn: general, observed: true}
      - {pods: Job/rel-*, onEvery: [db], maxPerNode: 1, minZones: 2, minReady: 3, pending: 0, apartFrom: "*/a", alongside: Pod/b}
    then:
      - {rollout: "*", blocked: true}
      - {upgrade: {replicas: 4}}
      - {scale: {pods: StatefulSet/db, replicas: 0}}
      - {drain: db}
      - {loseZone: each, expect: [*db]}
  - name: second
    source: [app.yaml, "oci://example.com/chart"]
    nodes: pools.yaml
    given: []
    operator:
    releaseName: two
    namespace: apps
`

func TestLoadReadsTheWholeFormat(t *testing.T) {
	inProject(t)
	s, err := load(t, whole)
	require.NoError(t, err)
	onDB := Expectation{Pods: "*", OnlyOn: []string{"db"}}
	assert.Equal(t, &Suite{File: "t/a.suite.yaml", Name: "wholé", Cases: []Case{{
		Suite: "wholé", Name: "first", File: "t/a.suite.yaml", Line: 13,
		Source: []string{"t/chart"}, Given: []string{"t/given.yaml"},
		Pools:       []pool.Pool{{Name: "general", Count: 1}, {Name: "db", Count: 2, Zones: []string{"a", "b"}}},
		Operator:    &Operator{CRDs: []string{"t/given.yaml"}, Command: []string{"./manager", "--workers", "2"}, Dir: "t"},
		ReleaseName: "rel", Namespace: "default", KubeVersion: "1.30", APIVersions: []string{"example.com/v1"},
		ValuesFiles: []string{"t/values.yaml"},
		Values:      map[string]any{"tls": map[string]any{"enabled": true}, "replicas": 3.0},
		Findings:    []string{"pdb-blocks-drain"},
		Expect: []Expectation{
			{Pods: "*", OnlyOn: []string{"db"}, NeverOn: []string{"general"}, Observed: true},
			{
				Pods: "Job/rel-*", OnEvery: []string{"db"}, MaxPerNode: new(1), MinZones: new(2), MinReady: new(3), Pending: new(0),
				ApartFrom: "*/a", Alongside: "Pod/b",
			},
		},
		Then: []Scenario{
			{Action: Rollout, Target: "*", Blocked: true},
			{Action: Upgrade, Values: map[string]any{"replicas": 4.0}},
			{Action: Scale, Target: "StatefulSet/db"},
			{Action: Drain, Target: "db"},
			{Action: LoseZone, Target: Each, OwnExpect: true, Expect: []Expectation{onDB}},
		},
	}, {
		Suite: "wholé", Name: "second", File: "t/a.suite.yaml", Line: 26,
		Source: []string{"t/app.yaml", "oci://example.com/chart"}, Pools: []pool.Pool{{Name: "edge", Count: 2}},
		ReleaseName: "two", Namespace: "apps", KubeVersion: "1.30", APIVersions: []string{"example.com/v1"},
	}}}, s)

	var titles []string
	for _, scenario := range s.Cases[0].Then {
		titles = append(titles, scenario.String())
	}
	assert.Equal(t, []string{"rollout: *", "upgrade: replicas", "scale: StatefulSet/db to 0", "drain: db", "loseZone: each"}, titles)
}

func TestLoadReadsFilesAsEditorsSaveThem(t *testing.T) {
	inProject(t)
	want, err := load(t, whole)
	require.NoError(t, err)
	crlf := strings.ReplaceAll(whole, "\n", "\r\n")
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(crlf)
	require.NoError(t, err)
	for name, text := range map[string]string{"CRLF": crlf, "a BOM": "\ufeff" + whole, "UTF-16": utf16, "an empty last document": whole + "---\n"} {
		got, err := load(t, text)
		require.NoError(t, err, name)
		assert.Equal(t, want, got, name)
	}
}

func TestMatrixRunsEveryCombinationInOrder(t *testing.T) {
	inProject(t)
	s, err := load(t, header+`
  - name: m
    values: {tls: {port: 1}}
    matrix:
      tls.enabled: [on, off]
      hosts[0].labels.example\.com/a: ["x,y", {b: null}]`)
	require.NoError(t, err)
	assert.Equal(t, "a", s.Name, "a suite with no name takes its file's")
	require.Len(t, s.Cases, 4)
	for i, label := range []any{"x,y", map[string]any{"b": nil}, "x,y", map[string]any{"b": nil}} {
		assert.Equal(t, map[string]any{"tls.enabled": i < 2, `hosts[0].labels.example\.com/a`: label}, s.Cases[i].Matrix)
		assert.Equal(t, map[string]any{
			"tls":   map[string]any{"port": 1.0, "enabled": i < 2},
			"hosts": []any{map[string]any{"labels": map[string]any{"example.com/a": label}}},
		}, s.Cases[i].Values)
	}
}

func TestUpgradeTellsASourceFromValues(t *testing.T) {
	inProject(t)
	for name, c := range map[string]struct {
		source, scenario string
		values           map[string]any
		replacement      []string
	}{
		"manifests are replaced":         {"app.yaml", "{upgrade: {source: app2.yaml}}", nil, []string{"t/app2.yaml"}},
		"by a bare path too":             {"app.yaml", "{upgrade: app2.yaml}", nil, []string{"t/app2.yaml"}},
		"a chart takes both":             {"chart", "{upgrade: {a: b}, source: next}", map[string]any{"a": "b"}, []string{"t/next"}},
		"a chart is replaced by a chart": {"chart", "{upgrade: {source: next}}", nil, []string{"t/next"}},
		"a chart's value may be source":  {"chart", "{upgrade: {source: app2.yaml}}", map[string]any{"source": "app2.yaml"}, nil},
		"a folder of charts has values":  {".", "{upgrade: {a: b}}", map[string]any{"a": "b"}, nil},
	} {
		t.Run(name, func(t *testing.T) {
			s, err := load(t, fmt.Sprintf("%s  - {name: c, source: %s, then: [%s]}", header, c.source, c.scenario))
			require.NoError(t, err)
			assert.Equal(t, []Scenario{{Action: Upgrade, Values: c.values, Source: c.replacement}}, s.Cases[0].Then)
		})
	}
}

func TestLoadReportsEveryProblemOnce(t *testing.T) {
	inProject(t)
	_, err := load(t, `version: 1
sorce: chart
nodes: {db: {count: 1}}
cases:
  - name: a
    expect: &shared
      - {pods: "*", onlyon: [db]}
      - {pods: "*", neverOn: [bd, edge]}
  - {name: a, expect: *shared, nodes: {db: {}}}
  - {name: b, nodes: bad-pools.yaml}`)
	assert.EqualError(t, err, `t/a.suite.yaml:2: unknown key "sorce" in the suite; did you mean "source"?
t/a.suite.yaml:7: unknown key "onlyon" in an expectation; did you mean "onlyOn"?
t/a.suite.yaml:8: unknown pool "bd"; choose from db
t/a.suite.yaml:8: unknown pool "edge"; choose from db
t/a.suite.yaml:9: case name "a" is taken by the case on line 5
t/bad-pools.yaml:2: unknown key "cuont" in pool "edge"; did you mean "count"?`)
}

func TestLoadRefuses(t *testing.T) {
	inProject(t)
	inCase := func(keys string) string { return header + "  - {name: c, " + keys + "}" }
	const ten = "[0, 1, 2, 3, 4, 5, 6, 7, 8, 9]"
	for name, c := range map[string]struct{ text, want string }{
		"no version":                   {strings.TrimPrefix(inCase(""), "version: 1\n"), ":1: version is missing"},
		"a newer version":              {"version: 2\nfuture: key", ":1: version 2 is newer than this podfit reads"},
		"a version that is no number":  {strings.Replace(inCase(""), "1", "v1", 1), `version must be 1, not "v1"`},
		"a manifest":                   {"apiVersion: v1\nkind: Pod", "not a suite"},
		"a list":                       {"- a", "the suite must be a mapping"},
		"no cases":                     {header, "the suite has no cases"},
		"no source":                    {"version: 1\nnodes: {a: {}}\ncases: [{name: c}]", ":3: source is missing"},
		"no nodes":                     {"version: 1\nsource: chart\ncases: [{name: c}]", ":3: nodes is missing"},
		"a case with no name":          {header + "  - {}", ":5: a case needs a name"},
		"a source that is not there":   {inCase("source: chrat"), ":5: source names t/chrat: no such file"},
		"standard input":               {inCase("source: '-'"), "cannot be standard input"},
		"a key written twice":          {inCase("values: {a: 1, a: 2}"), `"a" is written twice in values`},
		"values as a list":             {inCase("values: [a]"), "values must be a mapping of chart values, not a list"},
		"an unrendered template":       {inCase("values: {a: {{ .x }} }"), "this file is no template"},
		"a bad release name":           {inCase("releaseName: My_Rel"), "releaseName must be"},
		"a bad namespace":              {inCase("namespace: a.b"), "namespace must be"},
		"a bad Kubernetes version":     {inCase("kubeVersion: latest"), "kubeVersion must be"},
		"a command in one string":      {inCase("operator: {crds: given.yaml, command: go run .}"), "operator needs command: a list"},
		"an operator with no CRDs":     {inCase("operator: {command: [x]}"), "operator needs crds"},
		"expect with no dash":          {inCase("expect: {pods: '*', pending: 1}"), "expect must be a list, not a mapping"},
		"an expectation with no check": {inCase("expect: [{pods: '*', observed: true}]"), "checks nothing"},
		"an expectation with no pods":  {inCase("expect: [{pending: 1}]"), "needs pods"},
		"an empty list of pools":       {inCase("expect: [{pods: '*', neverOn: []}]"), "neverOn names no pool"},
		"a bound with no value":        {inCase("expect: [{pods: '*', maxPerNode: }]"), "maxPerNode has no value"},
		"a bound that always holds":    {inCase("expect: [{pods: '*', minReady: 0}]"), "minReady must be a whole number from 1"},
		"a pattern with no kind":       {inCase("expect: [{pods: web, pending: 1}]"), `pods must be Kind/name`},
		"a regular expression":         {inCase("expect: [{pods: '*', apartFrom: 'Job/(a|b)'}]"), `apartFrom must be Kind/name`},
		"a boolean that is text":       {inCase("then: [{drain: each, blocked: maybe}]"), "blocked must be true or false"},
		"a scenario with no action":    {inCase("then: [{blocked: true}]"), "exactly one of"},
		"a scenario with two":          {inCase("then: [{drain: each, rollout: '*'}]"), "this has 2"},
		"a drain of an unknown pool":   {inCase("then: [{drain: dbs}]"), `unknown pool "dbs"; did you mean "db"?`},
		"a zone that got no node":      {inCase("then: [{loseZone: c}]"), `unknown zone "c"; choose from a, b, each`},
		"zone loss without zones":      {inCase("nodes: pools.yaml, then: [{loseZone: each}]"), "no zone to lose"},
		"a scale with no count":        {inCase("then: [{scale: {pods: '*'}}]"), "scale needs pods and replicas"},
		"a source beside a drain":      {inCase("then: [{drain: each, source: next}]"), "source belongs only in an upgrade"},
		"new values for a manifest":    {inCase("source: app.yaml, then: [{upgrade: {a: b}}]"), "values would change nothing"},
		"values for a manifest":        {inCase("source: app.yaml, values: {a: b}"), "so values would change nothing"},
		"a file of them":               {inCase("source: app.yaml, valuesFiles: values.yaml"), "so valuesFiles would"},
		"a matrix for a manifest":      {inCase("source: app.yaml, matrix: {a: [1]}"), "so matrix would change"},
		"values for a new manifest":    {inCase("then: [{upgrade: {a: b}, source: app.yaml}]"), "source is no chart"},
		"a nested matrix key":          {inCase("matrix: {tls: {enabled: [true]}}"), "write a nested key with dots"},
		"an empty axis":                {inCase("matrix: {a: []}"), "needs a list of one or more values"},
		"a choice listed twice":        {inCase("matrix: {a: [yes, true]}"), "lists true twice"},
		"two keys in one":              {inCase("matrix: {'a=1,b': [1]}"), "is no key as in --set"},
		"a key below a scalar":         {inCase("values: {a: 1}, matrix: {a.b: [1]}"), `matrix key "a.b" cannot be set`},
		"a huge matrix":                {inCase(fmt.Sprintf("matrix: {a: %s, b: %[1]s, c: %[1]s, d: %[1]s}", ten)), "limit of 1024 combinations"},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := load(t, c.text)
			require.ErrorContains(t, err, c.want)
			assert.True(t, result.IsBadInput(err))
		})
	}
}

func TestValuesNeedOnlyOneChart(t *testing.T) {
	inProject(t)
	for _, keys := range []string{
		"source: [app.yaml, chart], values: {a: b}", "source: app.yaml, values: {}",
		"source: app.yaml, values: {a: b}, then: [{upgrade: {}, source: chart}]",
		"values: {a: b}, then: [{upgrade: {}, source: app.yaml}]",
	} {
		_, err := load(t, header+"  - {name: c, "+keys+"}")
		assert.NoError(t, err, keys)
	}
}

func TestFind(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, path := range []string{"b.suite.yaml", "a/c.SUITE.YML", "a/values.yaml", ".git/d.suite.yaml", "other/named.yaml"} {
		write(t, path, "")
	}
	files, err := Find(nil)
	require.NoError(t, err)
	assert.Equal(t, []string{"a/c.SUITE.YML", "b.suite.yaml"}, files)

	files, err = Find([]string{"other/named.yaml", "./b.suite.yaml", "."})
	require.NoError(t, err)
	assert.Equal(t, []string{"other/named.yaml", "./b.suite.yaml", "a/c.SUITE.YML"}, files)

	_, err = Find([]string{"other", "gone", "a"})
	require.ErrorContains(t, err, "other: holds no *.suite.yaml file")
	require.ErrorContains(t, err, "gone: no such file")
	assert.True(t, result.IsBadInput(err))
}

func FuzzSuite(f *testing.F) {
	f.Add(whole)
	f.Add(header + "  - {name: m, matrix: {'a[1].b': [1, {c: ~}]}, nodes: {a: {capacity: {cpu: 1}, taints: ['a:NoExecute']}}}")
	dir := f.TempDir()
	fill(f, dir)
	f.Fuzz(func(t *testing.T, text string) {
		if strings.Contains(text, "..") || strings.Contains(text, " /") {
			t.Skip("paths stay inside the test's folder")
		}
		file, err := strictyaml.Parse(filepath.Join(dir, "a.suite.yaml"), []byte(text))
		var s *Suite
		if err == nil {
			s, err = newDecoder(file, source.HoldsChart).suite()
		}
		if err != nil {
			require.True(t, result.IsBadInput(err), err)
			return
		}
		require.NotEmpty(t, s.Cases)
		for _, c := range s.Cases {
			assert.NotEmpty(t, c.Name)
			assert.NotEmpty(t, c.Source)
			assert.NotEmpty(t, c.Pools)
		}
	})
}
