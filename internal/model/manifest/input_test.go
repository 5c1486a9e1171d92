package manifest

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/podfit/podfit/internal/model/result"
	"github.com/podfit/podfit/internal/model/yamldoc"
)

const (
	faultyPod = `apiVersion: v1
kind: Pod
metadata: {name: web}
spec:
  containers: [{name: main, image: app}]
  tolerations: [{key: a, effect: Never}]
`
	faultyJSON = `{
	"apiVersion": "v1", "kind": "Pod",
	"metadata": {"name": "web", "annotations": {"a": "x\/y"}},
	"spec": {"containers": [{"name": "main", "image": "app"}],
		"tolerations": [{"key": "a", "effect": "Never"}]}
}
`
	storedPod = `apiVersion: v1
kind: Pod
metadata:
  name: web
  uid: 7c1e6f0a-3f0b-4a53-9d55-0c5b1f1f2a10
  resourceVersion: "812"
  creationTimestamp: "2026-01-02T03:04:05Z"
  managedFields: [{manager: kubectl, operation: Update, fieldsType: FieldsV1, fieldsV1: {"f:spec": {"f:nodeSelector": {}}}}]
spec:
  containers: [{name: main, image: app}]
  tolerations: [{key: a, effect: Never}]
status:
  phase: Running
  conditions: [{type: Ready, status: "True", lastProbeTime: null}]
`
)

func TestEveryFormReadsAsTheCleanFile(t *testing.T) {
	crlf := strings.ReplaceAll(faultyPod, "\n", "\r\n")
	utf16 := func(order unicode.Endianness) string {
		text, err := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(crlf)
		require.NoError(t, err)
		return text
	}
	items := "items:\n- " + strings.TrimPrefix(indent(faultyPod, 2), "  ")
	clean, _ := decodeOne(t, faultyPod)
	for name, c := range map[string]struct {
		file, text string
		line       int
	}{
		"the clean file":             {"a.yaml", faultyPod, 6},
		"CRLF":                       {"a.yaml", "---\r\n" + crlf + "---\r\n", 7},
		"a byte order mark":          {"a.yaml", "\ufeff---\n" + faultyPod, 7},
		"UTF-16 from PowerShell":     {"a.yaml", utf16(unicode.LittleEndian), 6},
		"big-endian UTF-16":          {"a.yaml", utf16(unicode.BigEndian), 6},
		"the extension .yml":         {"a.yml", faultyPod, 6},
		"an upper-case extension":    {"A.YAML", faultyPod, 6},
		"no final line break":        {"a.yaml", strings.TrimSpace(faultyPod), 6},
		"empty documents":            {"a.yaml", "---\n---\n# a comment\n--- # another\n" + faultyPod + "...\n---\nnull\n", 10},
		"a whole document indented":  {"a.yaml", indent(faultyPod, 4), 6},
		"lone CRs":                   {"a.yaml", "# a\r" + strings.ReplaceAll(faultyPod, "\n", "\r"), 7},
		"a directive":                {"a.yaml", "%YAML 1.2\n---\n" + faultyPod, 8},
		"unrelated documents":        {"a.yaml", "a: !Ref b\n? [c]\n: d\n---\n- kind: Deployment\n  name: x\n---\nwords\n---\n" + faultyPod, 15},
		"anchors and merges":         {"a.yaml", "x-a: &a\n  effect: Never\n" + strings.Replace(faultyPod, "effect: Never", "<<: *a", 1), 2},
		"a List":                     {"a.yaml", "apiVersion: v1\nkind: List\n" + items, 9},
		"a PodList without kinds":    {"a.yaml", "apiVersion: v1\nkind: PodList\n" + strings.Replace(items, "apiVersion: v1\n  kind: Pod\n  ", "", 1), 7},
		"JSON":                       {"a.json", faultyJSON, 5},
		"JSON with a surrogate pair": {"a.json", strings.Replace(faultyJSON, `x\/y`, `\ud83d\ude00`, 1), 5},
		"a stream of JSON":           {"a.JSON", "{\"a\": 1}\n" + faultyJSON, 6},
		"a JSON array":               {"a.json", "[" + faultyJSON + "]", 5},
		"kubectl get, with status":   {"a.yaml", storedPod, 11},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			require.NoError(t, os.WriteFile(filepath.Join(dir, c.file), []byte(c.text), 0o600))
			for _, path := range []string{filepath.Join(dir, c.file), yamldoc.StdinPath} {
				name, data, err := yamldoc.ReadPath(path, strings.NewReader(c.text))
				require.NoError(t, err)
				objects, findings, err := Decode(yamldoc.Split(name, data), Options{})
				require.NoError(t, err)
				require.Len(t, objects, 1)
				assert.Equal(t, clean.Defaulted()["spec"], objects[0].Defaulted()["spec"])
				require.Equal(t, []string{"invalid-field spec.tolerations[0].effect"}, brief(findings, ""))
				assert.Equal(t, c.line, findings[0].Line)
				assert.Contains(t, findings[0].Excerpt[0].Text, "Never")
				assert.Empty(t, objects[0].unchecked)
			}
		})
	}
}

func TestBrokenDocumentsGetLineAndCauseAndHideNoOther(t *testing.T) {
	for name, c := range map[string]struct{ text, want string }{
		"bad indentation":           {"kind: Pod\nspec:\n  a: b\n   c: d\n", "in.yaml:11: not valid YAML: mapping values are not allowed"},
		"a key that is out of line": {"kind: Pod\nspec:\n    a: b\n  c: d\n", "in.yaml:11: not valid YAML: did not find expected key"},
		"an indented first line":    {"# a\n apiVersion: v1\nkind: Pod\n", "in.yaml:9: not valid YAML: this line is indented"},
		"a misspelt kind": {
			"apiVersion: apps/v1\nkind: Statefulset\nmetadata: {}\nspec: {}\n", `in.yaml:9: apps/v1 has no kind "Statefulset"; did you mean "StatefulSet"?`,
		},
		"a no-break space":      {"kind: Pod\nspec:\u00a0a\nb: c\n", "in.yaml:9: not valid YAML: the line has a no-break space"},
		"a code fence":          {"```yaml\nkind: Pod\n```", "in.yaml:8: not valid YAML: the line is a Markdown code fence"},
		"a tab":                 {"kind: Pod\nspec:\n\ta: b\n", "in.yaml:10: not valid YAML: a tab is used to indent"},
		"a template as a value": {"kind: Pod\nmetadata:\n  name: {{ .Release.Name }}\n", "in.yaml:10: not valid YAML: {{ }} is an unrendered template"},
		"a template as a line": {
			"kind: Pod\nspec:\n  {{- with .Values.a }}\n  a: b\n  {{- end }}\n", "in.yaml:10: not valid YAML: {{ }} is an unrendered",
		},
		"an unknown anchor":       {"kind: Pod\nspec: *gone\n", "in.yaml:9: not valid YAML: unknown anchor 'gone'"},
		"bytes that are no UTF-8": {"kind: Pod\nname: caf\xe9\n", "in.yaml:9: not valid YAML: "},
		"an anchor within itself": {"kind: Pod\nspec: &a {b: *a}\n", "in.yaml:8: not valid YAML: anchor 'a' value contains itself"},
		"no kind":                 {"apiVersion: v1\nKind: Pod\nmetadata: {}\nspec: {}\n", "in.yaml:8: the object has no kind"},
		"deep nesting":            {"a: " + strings.Repeat("[", 300) + strings.Repeat("]", 300), "in.yaml:8: nested deeper than the limit of 200"},
		"endless nesting":         {"a: " + strings.Repeat("[", 1e5), "exceeded max depth"},
		"aliases that expand": {
			"a: &a " + strings.Repeat("x", 1<<20) + "\nb: [" + strings.Repeat("*a,", 40) + "]", "in.yaml:8: aliases expand past the limit",
		},
	} {
		t.Run(name, func(t *testing.T) {
			objects, _, err := Decode(yamldoc.Split("in.yaml", []byte(faultyPod+"---\n"+c.text+"\n---\n"+faultyPod)), Options{})
			require.ErrorContains(t, err, c.want)
			assert.True(t, result.IsBadInput(err))
			assert.Len(t, objects, 2)
		})
	}
}

func TestJSONFaults(t *testing.T) {
	_, _, err := Decode(yamldoc.Split("a.json", []byte("{\n\"kind\": \"Pod\"\n\"spec\": {}}")), Options{})
	require.ErrorContains(t, err, "a.json:3: not valid JSON")
	_, findings := decodeOne(t, strings.Replace(faultyJSON, `"Never"`, `"Never", "effect": ""`, 1))
	assert.Equal(t, []string{"duplicate-key spec.tolerations[0].effect"}, brief(findings, ""))
}

func TestObjectsAreNamespacedAndFreeOfNulls(t *testing.T) {
	objects, _ := decodeText(t, `
{apiVersion: v1, kind: Service, metadata: {name: a, labels: null}}
---
{apiVersion: v1, kind: Service, metadata: {name: b, namespace: own}}
---
{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: c}}
---
{apiVersion: serving.knative.dev/v1, kind: Service, metadata: {name: d}}
`, Options{Namespace: "team"})
	require.Len(t, objects, 4)
	assert.Equal(t, map[string]any{"name": "a", "namespace": "team"}, objects[0].Object["metadata"])
	assert.Equal(t, objects[0].Object["metadata"], objects[0].Defaulted()["metadata"])
	assert.Equal(t, "own", objects[1].GetNamespace())
	assert.Empty(t, objects[2].GetNamespace())
	assert.NotNil(t, objects[2].Typed)
	assert.Nil(t, objects[3].Typed)
}

func TestHookIsReadAsHelmReadsIt(t *testing.T) {
	o, _ := decodeOne(t, `{apiVersion: v1, kind: ConfigMap, metadata: {name: a, annotations: {
  helm.sh/hook: "Pre-Install, test-success", helm.sh/hook-weight: "-5", helm.sh/hook-delete-policy: hook-succeeded}}}`)
	hook, isHook := o.Hook()
	assert.True(t, isHook)
	assert.Equal(t, Hook{Events: []string{"pre-install", "test"}, Weight: -5, DeletePolicies: []string{"hook-succeeded"}}, hook)
}

func FuzzDecode(f *testing.F) {
	for _, c := range podSpecCases {
		f.Add(workload("Deployment", c.lines))
	}
	f.Add(faultyJSON)
	f.Add("{apiVersion: postgresql.cnpg.io/v1, kind: Cluster, spec: {instances: 2, affinity: {nodeAffinity: {}}}}")
	f.Fuzz(func(t *testing.T, text string) {
		objects, findings, err := Decode(yamldoc.Split("in.yaml", []byte(text)), Options{})
		assert.True(t, err == nil || result.IsBadInput(err))
		for _, o := range objects {
			assert.NotNil(t, o.Defaulted())
		}
		for _, finding := range findings {
			assert.Positive(t, finding.Line)
		}
	})
}
