package runner

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestNodesAreAsTheirKubeletsRegisterThem(t *testing.T) {
	list := filepath.Join(t.TempDir(), "nodes.yaml")
	hosts := "kind: Node\nmetadata: {name: a.example.com, labels: {kubernetes.io/hostname: a}}\n---\n" +
		"kind: Node\nmetadata: {name: b.example.com, labels: {kubernetes.io/hostname: b}}"
	require.NoError(t, os.WriteFile(list, []byte(hosts), 0o600))
	bare := func(spec, container string) []string {
		return []string{"{apiVersion: v1, kind: Pod, metadata: {name: p, labels: {app: p}}, " +
			"spec: {containers: [{name: c, image: i, " + container + "}], " + spec + "}}"}
	}
	restartsAll := bare("", "restartPolicy: Always, "+
		"restartPolicyRules: [{action: RestartAllContainers, exitCodes: {operator: In, values: [1]}}]")
	onB := append(bare("nodeSelector: {kubernetes.io/hostname: b}", ""),
		"{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: p}, "+
			"spec: {minAvailable: 1, selector: {matchLabels: {app: p}}}}")
	tell(t, []story{
		{name: "a pool has the beta labels", release: bare("nodeSelector: {beta.kubernetes.io/os: linux}", "")},
		{name: "a pool declares the default features", release: restartsAll},
		{name: "a listed node lacks them", nodes: list, release: restartsAll, fails: []string{"scheduled Pod/p"}},
		{
			name: "a listed node keeps its name and labels", nodes: list, release: onB[:1],
			lands: map[string][]string{"Pod/p": {"b.example.com"}}, rest: "expect: [{pods: '*', onlyOn: general}]",
		},
		{
			name: "a drain takes only the node that it names", nodes: list, release: onB,
			rest: "then: [{drain: a.example.com}, {drain: b.example.com, blocked: true}]",
		},
	})
}
