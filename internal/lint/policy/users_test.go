package policy

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/podfit/podfit/internal/model/result"
	"github.com/podfit/podfit/internal/model/rule"
)

const plainRelease = `apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers: [{name: main, image: app}]
---
apiVersion: v1
kind: ConfigMap
metadata: {name: settings, namespace: shop}
`

const ownHeader = `# METADATA
# title: own
# custom:
#   level: warning
#   summary: A summary.
#   fix: A fix.
`

type files = map[string]string

func policyDir(t *testing.T, content files) []string {
	t.Helper()
	dir := t.TempDir()
	for name, text := range content {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700))
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	return []string{dir}
}

func summarize(findings []result.Finding) []string {
	var lines []string
	for _, f := range findings {
		lines = append(lines, fmt.Sprintf("%s %s %s: %s", f.Severity, f.Rule, f.Object, f.Message))
	}
	return lines
}

func TestUsersPolicies(t *testing.T) {
	for name, c := range map[string]struct {
		files files
		want  []string
	}{
		"our form has lib at hand, and sees defaults": {
			files{"own.rego": ownHeader + `package own
import data.lib.review
violation contains review.pod_finding(["dnsPolicy"], review.pod.spec.dnsPolicy, "")`},
			[]string{"warning own Deployment/web: ClusterFirst"},
		},
		"our form may review other kinds, and read the inventory": {
			files{"own.rego": ownHeader + `#   kinds: [v1/ConfigMap]
#   inventory: [Deployment]
package own
violation contains {"msg": name} if some name, _ in data.inventory.namespace["default"]["apps/v1"].Deployment`},
			[]string{"warning own ConfigMap/settings: web"},
		},
		"conftest's three sets keep their levels, and see every object as it was written": {
			files{"main.rego": `package main
deny contains "no replicas" if { input.kind == "Deployment"; not input.spec.replicas }
warn_namespace contains "no namespace" if not input.metadata.namespace
violation contains {"msg": data.conftest.file.name} if input.kind == "ConfigMap"`},
			[]string{
				"error main.deny Deployment/web: no replicas", "warning main.warn_namespace Deployment/web: no namespace",
				"error main.violation ConfigMap/settings: input.yaml",
			},
		},
		"Rego v0 and v1 share a package, and tests are left out": {
			files{
				"old.rego":      "package main\ndeny[msg] {\n  re_match(`^D`, input.kind)\n  msg := \"old\"\n}",
				"more/new.rego": "\uFEFFpackage main\r\ndeny contains \"new\" if input.kind == \"Deployment\"",
				"old_test.rego": "package main\ndeny[\"test\"] { true }",
			},
			[]string{"error main.deny Deployment/web: old", "error main.deny Deployment/web: new"},
		},
		"an exception excuses an object from one rule": {
			files{"main.rego": `package team.checks
deny_all contains "denied"
warn_other contains "warned" if input.kind == "ConfigMap"
exception contains ["all"] if input.kind == "ConfigMap"`},
			[]string{"error team.checks.deny_all Deployment/web: denied", "warning team.checks.warn_other ConfigMap/settings: warned"},
		},
		"a lib of the user's own may have the name of one of ours": {
			files{
				"lib.rego":  "package lib.workload\npod := \"mine\"",
				"main.rego": "package main\nimport data.lib.workload\nwarn contains workload.pod if input.kind == \"Deployment\"",
			},
			[]string{"warning main.warn Deployment/web: mine"},
		},
		"a conftest policy may use our functions": {
			files{"main.rego": "package main\nimport data.lib.workload\nwarn contains workload.pod(input).labels.app"},
			[]string{"warning main.warn Deployment/web: web"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			engine := newEngine(t, Options{Dirs: policyDir(t, c.files)})
			assert.ElementsMatch(t, c.want, summarize(evaluate(t, engine, plainRelease)))
		})
	}
}

func TestAFaultyPolicyIsBadInput(t *testing.T) {
	for name, c := range map[string]struct{ source, want string }{
		"a syntax error in v1":         {"package main\ndeny contains \"a\" if { true }\n\nwarn contains ] if", "p.rego:4: unexpected ]"},
		"a syntax error in v0":         {"package main\ndeny[\"a\"] { true }\n\nwarn[msg] { ] }", "p.rego:4: unexpected ]"},
		"an undefined function":        {"package main\ndeny contains missing(1)", "p.rego:2: undefined function missing"},
		"a builtin that needs a host":  {"package main\ndeny contains http.send({}).body", "p.rego:2: http.send is not available"},
		"no rule to run":               {"package main\nallow := true", "no policy has a deny, warn or violation rule"},
		"our input without metadata":   {"package own\nviolation contains input.review.name", "needs METADATA"},
		"our lib in a conftest policy": {"package main\nimport data.lib.review\ndeny contains review.pod.kind", "needs METADATA"},
		"a mistyped metadata key":      {ownHeader + "#   feilds: [a]\npackage own\nviolation contains \"a\"", `unknown field "feilds"`},
		"an unknown condition":         {ownHeader + "#   onlyWith: [taints]\npackage own\nviolation contains \"a\"", `unknown onlyWith "taints": use keyless`},
		"an unknown kind":              {ownHeader + "#   kinds: [Ingress]\npackage own\nviolation contains \"a\"", `unknown kind "Ingress"`},
		"an undeclared inventory":      {ownHeader + "package own\nviolation contains \"a\" if data.inventory.cluster", "custom.inventory must list"},
		"the id of a shipped rule": {
			"# METADATA\n# title: fits-no-node\n# custom: {level: info, summary: s, fix: f}\npackage own\nviolation contains \"a\"",
			"p.rego:4: there is already a rule called fits-no-node",
		},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := New(t.Context(), Options{Dirs: policyDir(t, files{"p.rego": c.source})})
			require.ErrorContains(t, err, c.want)
			assert.True(t, result.IsBadInput(err))
		})
	}
}

func TestAFolderWithoutPoliciesIsBadInput(t *testing.T) {
	for _, dir := range []string{t.TempDir(), filepath.Join(t.TempDir(), "absent")} {
		_, err := New(t.Context(), Options{Dirs: []string{dir}})
		require.ErrorContains(t, err, dir)
		assert.True(t, result.IsBadInput(err))
	}
}

func TestNoBuiltinReachesOutside(t *testing.T) {
	for _, builtin := range capabilities().Builtins {
		assert.NotContains(t, []string{"http.send", "net.lookup_ip_addr", "opa.runtime", "json.match_schema"}, builtin.Name)
	}
	assert.Equal(t, []string{}, capabilities().AllowNet)
}

func TestARuleThatFailsIsNoPass(t *testing.T) {
	for name, c := range map[string]struct {
		rule, want string
		timeout    time.Duration
	}{
		"a builtin's error":           {rule: `deny contains "a" if to_number(input.kind) > 1`, want: "p.rego:2: rule main.deny failed on "},
		"conflicting values":          {rule: "x := 1 if input.kind\nx := 2 if input.kind\ndeny contains \"a\" if x == 3", want: "produced conflicting values"},
		"v0's head with v1's keyword": {rule: `deny[msg] if msg := "a"`, want: "write `deny contains msg if`"},
		"a result without a message":  {rule: `deny contains {"text": "a"}`, want: "neither a string nor an object"},
		"a loop that runs away": {
			rule:    "r := numbers.range(1, 9999)\ndeny contains \"a\" if { some a in r; some b in r; some c in r; a + b + c < 0 }",
			timeout: 50 * time.Millisecond, want: "did not finish in 50ms",
		},
	} {
		t.Run(name, func(t *testing.T) {
			engine := newEngine(t, Options{Dirs: policyDir(t, files{"p.rego": "package main\n" + c.rule}), Timeout: c.timeout})
			objects := decode(t, plainRelease+"---\n"+failingExample(t, "node-name-pinned"))
			findings, err := engine.Evaluate(t.Context(), Input{Objects: objects})
			require.Len(t, findings, 1, "the other rules go on")
			assert.Equal(t, "node-name-pinned", findings[0].Rule)
			var failed *RuleError
			require.ErrorAs(t, err, &failed)
			assert.ElementsMatch(t, objects, failed.Unjudged)
			assert.Len(t, result.InputErrors(err), 1, "one fault for each rule")
			require.ErrorContains(t, err, c.want)
			assert.True(t, result.IsBadInput(err))
		})
	}
}

func TestSettings(t *testing.T) {
	pinned, classed := failingExample(t, "node-name-pinned"), failingExample(t, "allowed-priority-classes")
	found := func(stream, id string, setting rule.Setting) []result.Finding {
		return evaluate(t, newEngine(t, Options{Settings: map[string]rule.Setting{id: setting}}), stream)
	}
	assert.Equal(t, result.Error, found(pinned, "node-name-pinned", rule.Setting{Level: result.Error})[0].Severity)
	assert.Empty(t, found(pinned, "node-name-pinned", rule.Setting{Off: true}))
	assert.Empty(t, found(classed, "a-rule-written-in-go", rule.Setting{}), "an opt-in rule is off until it is named")
	assert.Len(t, found(classed, "allowed-priority-classes", rule.Setting{Parameters: object{"names": []string{}}}), 1)
}

func TestBadParametersAreBadInput(t *testing.T) {
	for name, c := range map[string]struct {
		id         string
		parameters object
		want       string
	}{
		"a rule that takes none": {"node-name-pinned", object{"a": 1}, "it takes no parameters"},
		"a missing one":          {"allowed-tolerations", nil, "missing property 'taints'"},
		"the wrong type":         {"require-spread", object{"replicasAbove": "2"}, "at '/replicasAbove': got string, want integer"},
		"a malformed taint":      {"allowed-tolerations", object{"taints": []string{"a=b:Never"}}, "at '/taints/0'"},
		"a mistyped nested key":  {"required-placement", object{"placements": []object{{"workloads": []string{"*"}, "label": 1}}}, "'label' not allowed"},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := New(t.Context(), Options{SettingsFile: "podfit.yaml", Settings: map[string]rule.Setting{c.id: {Parameters: c.parameters}}})
			require.ErrorContains(t, err, "podfit.yaml: rule "+c.id)
			require.ErrorContains(t, err, c.want)
			assert.True(t, result.IsBadInput(err))
		})
	}
}

func TestTheManualsExamplesRun(t *testing.T) {
	page, err := os.ReadFile("../../../docs/reference/policies.md")
	require.NoError(t, err)
	content := files{}
	for i, block := range regexp.MustCompile("(?s)```rego\n(.*?)```").FindAllSubmatch(page, -1) {
		content[fmt.Sprint(i, ".rego")] = string(block[1])
	}
	release := plainRelease + "---\n" + strings.Replace(strings.Split(plainRelease, "---")[0], "Deployment", "StatefulSet", 1)
	assert.ElementsMatch(t, []string{
		"warning needs-priority-class StatefulSet/web: names no priority class",
		"error main.deny Deployment/web: web has no nodeSelector",
	}, summarize(evaluate(t, newEngine(t, Options{Dirs: policyDir(t, content)}), release)))
}
