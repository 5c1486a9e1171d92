package runner

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/client-go/rest"

	fixture "github.com/podfit/podfit/fixtures/operator"
	"github.com/podfit/podfit/internal/model/result"
	"github.com/podfit/podfit/internal/placement/operator"
)

func store(size, pod string) string {
	return object("fixtures.podfit.example/v1alpha1 Store", "orders", "spec: {size: "+size+", podTemplate: {spec: {"+pod+"}}}")
}

func operatedBy(t *testing.T, command string) string {
	t.Helper()
	crd, err := filepath.Abs("../../../fixtures/operator/crd.yaml")
	require.NoError(t, err)
	return "operator: {crds: " + crd + ", command: " + command + "}, "
}

func useOperator(t *testing.T, run operator.Func, allowExec bool) {
	t.Helper()
	testRunner.Operator, testRunner.AllowExec = run, allowExec
	t.Cleanup(func() { testRunner.Operator, testRunner.AllowExec = nil, false })
}

func TestAMappedResourceIsPlacedWithNoOperator(t *testing.T) {
	etcd := object("operator.etcd.io/v1alpha1 EtcdCluster", "kv", "spec: {size: 3, podTemplate: {spec: {"+apartFrom("kv")+"}}}")
	tell(t, []story{{
		name: "from its mapping", release: []string{etcd, budget("b", "kv", "maxUnavailable: 1")},
		rest:  `then: [{drain: each}, {scale: {pods: EtcdCluster/kv, replicas: 4}, blocked: true}]`,
		lands: map[string][]string{"EtcdCluster/kv": everyNode}, says: []string{"placed from its mapping"},
	}})
}

func TestAnOperatorInTheProcess(t *testing.T) {
	operated := operatedBy(t, "[unused]")
	useOperator(t, func(ctx context.Context, config *rest.Config) error { return fixture.Run(ctx, config, fixture.NoFault) }, false)
	tell(t, []story{{
		name:    "an edit that takes a field away, and a member",
		release: []string{store("3", inZone("a"))}, next: []string{store("2", apartFrom("orders"))},
		rest:  operated + `then: [{upgrade: {source: next.yaml}, expect: [{pods: "*", minZones: 2}]}]`,
		lands: map[string][]string{"Store/orders": {"general-1", "general-1", "general-1"}},
	}, {
		name:    "a field that the CRD prunes",
		release: []string{store("1", "priorityClassName: system-node-critical")},
		rest:    operated, fails: []string{"propagated Store/orders"}, says: []string{"spec.podTemplate.spec.priorityClassName"},
	}})

	useOperator(t, func(context.Context, *rest.Config) error { return errors.New("no licence") }, false)
	tell(t, []story{{
		name: "an early exit", release: []string{store("1", "")}, rest: operated,
		status: result.Errored, says: []string{"the operator exited early: no licence"},
	}})
}

func TestAnOperatorsCommand(t *testing.T) {
	marker := filepath.Join(t.TempDir(), "ran")
	s := story{
		release: []string{store("1", "")},
		rest:    operatedBy(t, `[sh, -c, 'touch `+marker+`; grep -c server: "$KUBECONFIG"; echo "host=$KUBERNETES_SERVICE_HOST"; exit 7']`),
	}

	outcome := s.run(t).Cases[0]
	assert.Equal(t, result.Skipped, outcome.Status)
	assert.Contains(t, outcome.Reason, "--allow-exec")
	_, err := os.Stat(marker)
	require.ErrorIs(t, err, os.ErrNotExist)

	useOperator(t, nil, true)
	t.Setenv("KUBERNETES_SERVICE_HOST", "127.0.0.1")
	outcome = s.run(t).Cases[0]
	assert.Equal(t, result.Errored, outcome.Status)
	assert.Contains(t, outcome.Reason, "exited early: exit status 7")
	assert.Equal(t, "1\nhost=", outcome.OperatorLog)

	ran := story{release: s.release, rest: operatedBy(t, "[./absent]")}.run(t)
	require.Len(t, ran.Errors, 1)
	assert.Contains(t, ran.Errors[0].Message, "absent")
}
