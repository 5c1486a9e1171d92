package harness

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"sigs.k8s.io/e2e-framework/pkg/envconf"
)

func TestWorkerStepsNeverFallBackOnTheUsersCluster(t *testing.T) {
	t.Setenv("KUBECONFIG", t.TempDir()+"/absent")
	t.Setenv("HOME", t.TempDir())
	_, err := LabelAndTaintWorkers(Pool{Count: 1})(t.Context(), envconf.New())
	assert.ErrorContains(t, err, "no cluster")
}

func TestBadPoolsAreRefused(t *testing.T) {
	for says, bad := range map[string]Pool{"Sometimes": {Count: 1, Taints: []string{"a=b:Sometimes"}}, "Count": {}} {
		_, err := patchesOf([]Pool{bad})
		assert.ErrorContains(t, err, says)
	}
}
