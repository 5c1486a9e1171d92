package e2e

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/podfit/podfit/internal/app/check"
	"github.com/podfit/podfit/internal/model/config"
	"github.com/podfit/podfit/internal/source/helm"
)

func gator(t *testing.T, args ...string) (string, error) {
	t.Helper()
	output, err := exec.CommandContext(t.Context(), tool(t, "gator"), args...).CombinedOutput()
	return string(output), err
}

func TestGatorVerify(t *testing.T) {
	tool(t, "gator")
	for name, r := range map[string]release{
		"every shipped rule":         newRelease(t, everyRule(t)),
		"a user's config and policy": newRelease(t, load(t, userConfig), userPolicies),
	} {
		t.Run(name, func(t *testing.T) {
			output, err := gator(t, "verify", "-v", r.export(t)+"/...")
			require.NoError(t, err, output)
			// gator passes over a suite that it does not recognise.
			assert.Equal(t, len(r.Rules), strings.Count(output, "--- PASS: fail-1"), output)
			t.Logf("%d rules, %d cases", len(r.Rules), strings.Count(output, "    --- PASS"))
		})
	}
}

func TestGatorSyncTest(t *testing.T) {
	tool(t, "gator")
	dir := newRelease(t, everyRule(t)).export(t)
	output, err := gator(t, "sync", "test", "--force-omit-gvk-manifest", "--filename", dir+"/templates")
	require.NoError(t, err, output)

	require.NoError(t, os.Remove(filepath.Join(dir, "templates", "syncset.yaml")))
	output, err = gator(t, "sync", "test", "--force-omit-gvk-manifest", "--filename", dir+"/templates")
	require.Error(t, err, "the templates say what they need")
	assert.Contains(t, output, "podfitfitsnonode")
}

// verdict is a finding, as far as both engines tell it.
type verdict struct{ Rule, Namespace, Object, Path, Message string }

// compare reviews the manifests with both engines, requires the same findings, and returns them.
func compare(t *testing.T, r release, export, manifests string) []verdict {
	t.Helper()
	file := writeFile(t, "input.yaml", []byte(manifests))
	report, err := r.checker.Run(t.Context(), []string{file}, check.RunOptions{})
	require.NoError(t, err)
	require.Empty(t, report.Errors)
	var ours []verdict
	for _, f := range report.Findings {
		if !f.Suppressed() && f.Rule != config.RuleWaiverExpired && f.Rule != config.RuleWaiverUnused {
			message := fmt.Sprintf("%s: %s. Fix: %s", strings.TrimSpace(f.Object+" "+f.Path), f.Message, f.Fix)
			ours = append(ours, verdict{f.Rule, f.Namespace, f.Object, f.Path, message})
		}
	}
	examined, err := r.checker.Load(t.Context(), []string{file}, helm.Options{})
	require.NoError(t, err)
	var admitted bytes.Buffer
	for _, object := range examined.Objects {
		defaulted := unstructured.Unstructured{Object: object.Defaulted()}
		defaulted.SetName(cmp.Or(object.GetName(), object.GetGenerateName()+generated))
		text, err := yaml.Marshal(defaulted.Object)
		require.NoError(t, err)
		admitted.WriteString("---\n" + string(text))
	}
	assert.ElementsMatch(t, ours, gatorFindings(t, export, writeFile(t, "admitted.yaml", admitted.Bytes())))
	return ours
}

// generated stands for what the API server adds to a generateName.
const generated = "x7k2p"

func gatorFindings(t *testing.T, export, file string) []verdict {
	t.Helper()
	output, _ := gator(t, "test", "-o", "json", "-f", export+"/templates", "-f", export+"/constraints", "-f", file)
	var results []struct {
		Msg                         string
		Metadata                    struct{ Details struct{ Path string } }
		Constraint, ViolatingObject unstructured.Unstructured
	}
	require.NoError(t, json.Unmarshal([]byte(output), &results), output)
	var found []verdict
	for _, r := range results {
		object := strings.TrimSuffix(r.ViolatingObject.GetKind()+"/"+r.ViolatingObject.GetName(), generated)
		message := strings.Replace(r.Msg, generated, "", 1)
		found = append(found, verdict{r.Constraint.GetName(), r.ViolatingObject.GetNamespace(), object, r.Metadata.Details.Path, message})
	}
	return found
}

func messages(verdicts []verdict) (texts []string) {
	for _, v := range verdicts {
		texts = append(texts, v.Rule+" "+v.Message)
	}
	return texts
}

// Each example meets every rule, not only its own.
func TestParityOnEveryExample(t *testing.T) {
	tool(t, "gator")
	r := newRelease(t, everyRule(t), userPolicies)
	export := r.export(t)
	for _, rule := range r.Rules {
		for name, example := range map[string]string{"pass": rule.Pass, "fail": rule.Fail} {
			t.Run(rule.ID+"/"+name, func(t *testing.T) {
				t.Parallel() // gator takes seconds to compile the rules, on one core
				found := compare(t, r, export, example)
				assert.Equal(t, name == "fail", slices.ContainsFunc(found, func(v verdict) bool { return v.Rule == rule.ID }))
				if len(rule.Inventory) > 0 {
					// As written, the objects have no defaults and no namespace, which is how users give them to gator.
					asWritten := gatorFindings(t, export, writeFile(t, "example.yaml", []byte(example)))
					assert.ElementsMatch(t, messages(found), messages(asWritten))
				}
			})
		}
	}
}

func TestWaiversMeanTheSame(t *testing.T) {
	tool(t, "gator")
	today := time.Now().UTC()
	if today.Add(10*time.Minute).Day() != today.Day() {
		today = today.AddDate(0, 0, 1) // the day may end between the two engines
	}
	text, err := os.ReadFile(userConfig)
	require.NoError(t, err)
	dated := fmt.Sprintf("waivers:\n  - {rule: node-name-pinned, object: Deployment/last-day, reason: r, until: %s}\n"+
		"  - {rule: node-name-pinned, object: Deployment/day-after, reason: r, until: %s}\n",
		today.Format(time.DateOnly), time.Now().UTC().AddDate(0, 0, -1).Format(time.DateOnly))
	r := newRelease(t, load(t, writeFile(t, "podfit.yaml", []byte(strings.Replace(string(text), "waivers:\n", dated, 1)))))

	waived := []string{"default/pinned-a-ok", "default/a.b", "default/abba", "lab-1/any", "default/running", "default/last-day"}
	reported := []string{"default/pinned-a-okay", "default/a-b", "default/aba", "my-lab-1/any", "default/ended", "default/day-after", "default/other-rule"}
	var manifests strings.Builder
	for _, name := range append(waived, reported...) {
		namespace, name, _ := strings.Cut(name, "/")
		manifests.WriteString("---\n" + deployment(namespace, name, "nodeName: node-1,"))
	}
	for _, prefix := range []string{"debug-", "other-"} {
		fmt.Fprintf(&manifests, "---\napiVersion: v1\nkind: Pod\nmetadata: {generateName: %s}\nspec: {nodeName: node-1, %s}\n", prefix, containers)
	}
	var found []string
	for _, v := range compare(t, r, r.export(t), manifests.String()) {
		_, name, _ := strings.Cut(v.Object, "/")
		found = append(found, v.Namespace+"/"+name)
	}
	assert.ElementsMatch(t, append(reported, "default/other-"), found)
}

func TestMappedResourcesAreWorkloads(t *testing.T) {
	tool(t, "gator")
	r := newRelease(t, load(t, userConfig))
	var found []string
	for _, v := range compare(t, r, r.export(t), `
apiVersion: example.com/v1
kind: Queue
metadata: {name: q}
spec: {placement: {tolerations: [{operator: Exists}]}}
---
apiVersion: operator.etcd.io/v1alpha1
kind: EtcdCluster
metadata: {name: etcd}
spec: {size: 3, podTemplate: {spec: {tolerations: [{operator: Exists}]}}}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: etcd}
spec: {minAvailable: 3, selector: {matchLabels: {app: etcd}}}
---
apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata: {name: web}
spec:
  strategy: {canary: {canaryMetadata: {labels: {role: canary}}}}
  template: {spec: {containers: [{name: main, image: app}]}}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: canary}
spec: {maxUnavailable: 1, selector: {matchLabels: {role: canary}}}
`) {
		found = append(found, v.Rule+" "+v.Object+" "+v.Path)
	}
	assert.ElementsMatch(t, []string{
		"blanket-toleration Queue/q spec.placement.tolerations[0]",
		"blanket-toleration EtcdCluster/etcd spec.podTemplate.spec.tolerations[0]",
		"pdb-blocks-drain PodDisruptionBudget/etcd spec.minAvailable",
	}, found)
}
