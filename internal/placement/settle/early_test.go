package settle

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"
)

// These states last only until a controller's next write, so a running cluster shows them only by chance.

func TestANewVolumeIsAwaited(t *testing.T) {
	for phase, want := range map[corev1.PersistentVolumePhase]string{
		corev1.VolumePending: "PersistentVolume disk is not Available yet", corev1.VolumeAvailable: "",
	} {
		volume := &corev1.PersistentVolume{ObjectMeta: metav1.ObjectMeta{Name: "disk"}, Status: corev1.PersistentVolumeStatus{Phase: phase}}
		step, err := volumesAreSettled(t.Context(), newState(map[types.UID]client.Object{"disk": volume}, nil, nil))
		require.NoError(t, err)
		assert.Equal(t, want, step)
	}
}

func TestACordonsTaintIsAwaited(t *testing.T) {
	const lagging = "the taints of node worker lag behind its cordon"
	for spec, want := range map[string]string{
		"{taints: [{key: dedicated, effect: NoSchedule}]}": "",
		"{unschedulable: true}":                            lagging,
		"{unschedulable: true, taints: [{key: node.kubernetes.io/unschedulable, effect: NoSchedule}]}": "",
		"{taints: [{key: node.kubernetes.io/unschedulable, effect: NoSchedule}]}":                      lagging,
	} {
		node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "worker"}}
		require.NoError(t, yaml.UnmarshalStrict([]byte(spec), &node.Spec))
		step, err := TaintsFollowCordons(t.Context(), newState(map[types.UID]client.Object{"worker": node}, nil, nil))
		require.NoError(t, err)
		assert.Equal(t, want, step, spec)
	}
}

func TestABudgetIsCurrent(t *testing.T) {
	const (
		ready = "{metadata: {ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, controller: true}]}, status: {conditions: [{type: Ready, " +
			"status: 'True'}]}}"
		finished = "{metadata: {ownerReferences: [{apiVersion: batch/v1, kind: Job, controller: true}]}}"
		counted  = "status: {expectedPods: 1, currentHealthy: 1, disruptionsAllowed: 1}"
		gaveUp   = "status: {conditions: [{type: DisruptionAllowed, reason: SyncFailed}]}"
	)
	for name, c := range map[string]struct {
		budget, pods string
		current      bool
	}{
		"when it has counted its pods":                {"spec: {maxUnavailable: 1}, " + counted, ready, true},
		"not before a spent eviction is given back":   {"spec: {maxUnavailable: 1}, status: {expectedPods: 1, currentHealthy: 1}", ready, false},
		"when it expects no pods, and so allows none": {"spec: {maxUnavailable: 1}, status: {currentHealthy: 1}", ready, true},
		"not before it has tried to scale a Job":      {"spec: {maxUnavailable: 1}, " + counted, ready + "," + finished, false},
		"when it has given up on a Job":               {"spec: {maxUnavailable: 1}, " + gaveUp, ready + "," + finished, true},
		"not when it has given up on a ReplicaSet":    {"spec: {maxUnavailable: 1}, " + gaveUp, ready, false},
		"when a plain minimum needs no Job's scale":   {"spec: {minAvailable: 0}, " + counted, ready + "," + finished, true},
	} {
		t.Run(name, func(t *testing.T) {
			var budget policyv1.PodDisruptionBudget
			var pods []*corev1.Pod
			require.NoError(t, yaml.UnmarshalStrict([]byte("{"+c.budget+"}"), &budget))
			require.NoError(t, yaml.UnmarshalStrict([]byte("["+c.pods+"]"), &pods))
			assert.Equal(t, c.current, isBudgetCurrent(&budget, pods))
		})
	}
}
