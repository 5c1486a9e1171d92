package manifest

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTemplatesWhosePodsAreRefused(t *testing.T) {
	const (
		repeating = "topologyKey: z, labelSelector: {matchLabels: {app: web}}, matchLabelKeys: [app]"
		preferred = "preferredDuringSchedulingIgnoredDuringExecution"
	)
	for name, c := range map[string]struct{ lines, want string }{
		"a spread constraint repeats a key": {
			spread + ": [{maxSkew: 1, whenUnsatisfiable: DoNotSchedule, " + repeating + "}]", spread + "[0].matchLabelKeys[0]",
		},
		"a required term repeats a key": {
			"affinity: {podAntiAffinity: {" + required + ": [{" + repeating + "}]}}", "affinity.podAntiAffinity." + required + "[0].matchLabelKeys[0]",
		},
		"a preferred term repeats a key": {
			"affinity: {podAffinity: {" + preferred + ": [{weight: 1, podAffinityTerm: {" + repeating + "}}]}}",
			"affinity.podAffinity." + preferred + "[0].podAffinityTerm.matchLabelKeys[0]",
		},
		"a gated pod names its node": {"nodeName: a\nschedulingGates: [{name: g}]", "nodeName"},
	} {
		for _, kind := range []string{"Deployment", "StatefulSet", "DaemonSet", "Job", "CronJob"} {
			t.Run(kind+" where "+name, func(t *testing.T) {
				o, findings := decodeOne(t, workload(kind, c.lines))
				require.Equal(t, []string{"invalid-field " + c.want}, brief(findings, checkedKinds[kind].podSpec+"."))
				assert.Contains(t, findings[0].Message, "in every pod of the "+kind)
				assert.False(t, o.Invalid, "the workload itself is accepted")
			})
		}
	}
}

func TestARepeatedKeyCountsOnlyIfThePodsHaveIt(t *testing.T) {
	lines := "affinity: {podAntiAffinity: {" + required + ": [{topologyKey: z, matchLabelKeys: [pod-template-hash], " +
		"labelSelector: {matchExpressions: [{key: pod-template-hash, operator: Exists}]}}]}}"
	_, findings := decodeOne(t, workload("Deployment", lines))
	assert.Len(t, findings, 1)
	_, findings = decodeOne(t, strings.Replace(workload("StatefulSet", lines), "image: app", "image: app\n          "+
		"volumeMounts: [{name: data, mountPath: /data}]", 1)+"  volumeClaimTemplates: [{metadata: {name: data}, "+
		"spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]\n")
	assert.Empty(t, findings)
}
