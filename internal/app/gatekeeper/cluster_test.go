package gatekeeper

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/podfit/podfit/internal/model/result"
)

func TestConnectUsesOnlyTheNamedCluster(t *testing.T) {
	write := func(current, domain string) string {
		file := filepath.Join(t.TempDir(), "kubeconfig")
		require.NoError(t, os.WriteFile(file, []byte(`{apiVersion: v1, kind: Config, current-context: "`+current+`",
  contexts: [{name: a, context: {cluster: a}}, {name: b, context: {cluster: b}}],
  clusters: [{name: a, cluster: {server: "https://a.`+domain+`"}}, {name: b, cluster: {server: "https://b.`+domain+`"}}]}`), 0o600))
		return file
	}
	t.Setenv("KUBECONFIG", write("a", "usual.invalid"))
	named := write("a", "named.invalid")
	for name, tc := range map[string]struct{ file, context, server, fault string }{
		"no flag is refused":                        {fault: "name the cluster"},
		"a file gives its own current context":      {file: named, server: "https://a.named.invalid"},
		"a context is looked up in the file":        {file: named, context: "b", server: "https://b.named.invalid"},
		"or else where kubectl looks":               {context: "b", server: "https://b.usual.invalid"},
		"an unknown context is not the current one": {context: "c", fault: `no context called "c"`},
		"a missing file is not the usual one":       {file: named + ".gone", fault: "cannot read the kubeconfig"},
		"a file without a current context":          {file: write("", "named.invalid"), fault: "no current context"},
	} {
		t.Run(name, func(t *testing.T) {
			cluster, err := Connect(tc.file, tc.context)
			if tc.fault != "" {
				require.ErrorContains(t, err, tc.fault)
				assert.True(t, result.IsBadInput(err))
				return
			}
			require.NoError(t, err)
			assert.Equal(t, tc.server, cluster.Server)
		})
	}
}

func TestEveryPodMustEnforce(t *testing.T) {
	templatePods := []podReport{{ID: "audit", Operations: []string{"audit", "status"}}, {ID: "hook", Operations: []string{"webhook"}}}
	for name, tc := range map[string]struct{ byPod, waitingFor, fault string }{
		"all do":                        {byPod: "[{id: audit, observedGeneration: 2, enforced: true}, {id: hook, observedGeneration: 2, enforced: true}]"},
		"none has reported":             {byPod: "null", waitingFor: "no Gatekeeper pod has reported on it; is Gatekeeper running?"},
		"the webhook has yet to report": {byPod: "[{id: audit, observedGeneration: 2, enforced: true}]", waitingFor: "pod hook does not enforce it yet"},
		"an old report counts for little": {
			byPod: "[{id: hook, observedGeneration: 1, enforced: true, errors: [{message: old}]}]", waitingFor: "pod hook has not read generation 2",
		},
		"a write that found its object made is tried again": {
			byPod:      `[{id: hook, observedGeneration: 2, errors: [{message: 'Could not create CRD: "x" already exists'}]}]`,
			waitingFor: `pod hook says: Could not create CRD: "x" already exists`,
		},
		"a write that found its object changed is tried again": {
			byPod:      "[{id: hook, observedGeneration: 2, errors: [{message: 'Could not update CRD: the object has been modified'}]}]",
			waitingFor: "pod hook says: Could not update CRD: the object has been modified",
		},
		"an invalid CRD stays so": {
			byPod: "[{id: hook, observedGeneration: 2, errors: [{message: 'Could not create CRD: x is invalid'}]}]",
			fault: "refused by Gatekeeper: Could not create CRD: x is invalid",
		},
		"an error is shown once": {
			byPod: "[{id: audit, observedGeneration: 2, errors: [{message: bad}]}, {id: hook, observedGeneration: 2, errors: [{message: bad}]}]",
			fault: "refused by Gatekeeper: bad",
		},
	} {
		t.Run(name, func(t *testing.T) {
			live := &unstructured.Unstructured{}
			require.NoError(t, yaml.Unmarshal([]byte("{kind: K, metadata: {generation: 2}, status: {byPod: "+tc.byPod+"}}"), live))
			byPod, waitingFor, err := reports(live)
			if tc.fault != "" {
				require.EqualError(t, err, tc.fault)
				return
			}
			require.NoError(t, err)
			if waitingFor == "" {
				waitingFor = notEnforcing(templatePods, byPod)
			}
			assert.Equal(t, tc.waitingFor, waitingFor)
		})
	}
}
