package runner

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/podfit/podfit/internal/app/check"
	"github.com/podfit/podfit/internal/model/result"
)

// ownedBy is a Deployment whose controller is a Deployment.
func ownedBy(name, owner, fields string) string {
	return fmt.Sprintf(`{apiVersion: apps/v1, kind: Deployment,
  metadata: {name: %s, ownerReferences: [{apiVersion: apps/v1, kind: Deployment, name: %s, uid: u, controller: true}]},
  spec: {selector: {matchLabels: {app: %[1]s}},
    template: {metadata: {labels: {app: %[1]s}}, spec: {containers: [{name: a, image: a}], %[3]s}}}}`,
		name, owner, fields)
}

func TestAMadeUpOwnerKeepsNoWorkloadOutOfACase(t *testing.T) {
	tell(t, []story{{
		name:    "a cycle",
		release: []string{ownedBy("a", "b", ""), ownedBy("b", "a", "nodeSelector: {pool: none}")},
		fails:   []string{"scheduled Deployment/b"},
	}})
}

func TestARuleThatFailsLeavesTheOtherFindingsOfACase(t *testing.T) {
	policy := filepath.Join(t.TempDir(), "p.rego")
	require.NoError(t, os.WriteFile(policy, []byte("package main\ndeny contains \"m\" if to_number(input.kind)"), 0o600))
	checker, err := check.New(t.Context(), check.Options{PolicyDirs: []string{policy}})
	require.NoError(t, err)
	usual := testRunner.Checker
	testRunner.Checker = checker
	t.Cleanup(func() { testRunner.Checker = usual })

	ran := story{release: []string{ownedBy("a", "nobody", "tolerations: [{operator: Exists}]")}}.run(t)
	require.Len(t, ran.Findings, 1)
	assert.Equal(t, "blanket-toleration", ran.Findings[0].Rule)
	require.Len(t, ran.Errors, 1)
	assert.Contains(t, ran.Errors[0].Message, "rule main.deny failed on Deployment/a")
	assert.Equal(t, result.Skipped, ran.Cases[0].Status)
	assert.Equal(t, result.ExitBadInput, ran.ExitStatus(result.Error))
}
