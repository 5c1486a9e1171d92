package main

import (
	"bytes"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func runGatekeeper(t *testing.T, line string) (status int, output string) {
	t.Helper()
	var both bytes.Buffer
	status = run(t.Context(), strings.Fields("gatekeeper "+line), strings.NewReader(""), &both, &both)
	return status, both.String()
}

func TestGatekeeperExport(t *testing.T) {
	t.Chdir(t.TempDir())
	require.NoError(t, os.WriteFile("podfit.yaml", []byte("version: 1\nrules: {node-name-pinned: error}\n"), 0o600))
	for _, step := range []struct {
		line   string
		status int
		says   string
	}{
		{"export", 2, "--out"},
		{"export --out podfit.yaml", 2, "podfit.yaml: not a folder"},
		{"export --out out --enforcement block", 2, "use dryrun, warn or deny"},
		{"export --out out --check", 1, "missing     kustomization.yaml"},
		{"export --out out", 0, "deny        node-name-pinned"},
		{"export --out out --check", 0, "out is up to date"},
		{"export --out out --check --enforcement warn", 1, "differs     constraints/podfit-node-name-pinned.yaml"},
	} {
		status, output := runGatekeeper(t, step.line)
		assert.Equal(t, step.status, status, step.line)
		assert.Contains(t, output, step.says, step.line)
	}
}

func TestGatekeeperSyncNeedsANamedCluster(t *testing.T) {
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		http.NotFound(w, r)
	}))
	defer server.Close()
	t.Chdir(t.TempDir())
	require.NoError(t, os.WriteFile("kubeconfig", []byte(`{apiVersion: v1, kind: Config, current-context: a,
  contexts: [{name: a, context: {cluster: a}}], clusters: [{name: a, cluster: {server: "`+server.URL+`"}}]}`), 0o600))
	t.Setenv("KUBECONFIG", "kubeconfig")

	status, output := runGatekeeper(t, "sync")
	assert.Equal(t, 2, status)
	assert.Contains(t, output, "--kubeconfig or --context")
	assert.Zero(t, requests.Load())

	status, output = runGatekeeper(t, "sync --context a")
	assert.Equal(t, 3, status)
	assert.Contains(t, output, "context a: the cluster has no Gatekeeper")
}
