package settle

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/podfit/podfit/internal/scheduling"
)

// historyOf plays events of the form "POD STATE".
func historyOf(events string) []ObservedPod {
	var h history
	pods := map[string]corev1.Pod{}
	for event := range strings.SplitSeq(events, ", ") {
		name, state, _ := strings.Cut(event, " ")
		pod := pods[name]
		pod.UID = types.UID(name)
		switch state {
		case "bound":
			pod.Spec.NodeName = "worker"
		case "succeeded":
			pod.Status.Phase = corev1.PodSucceeded
		case "terminating":
			pod.DeletionTimestamp = &metav1.Time{}
		}
		pods[name] = pod
		h.see(&pod, state == "deleted")
	}
	return h.observed
}

func TestTheHistoryOfPods(t *testing.T) {
	const forever = scheduling.Forever
	for name, c := range map[string]struct {
		events string
		want   []ObservedPod
	}{
		"pods that run together share a wave": {
			"a created, b created, b bound, a bound", []ObservedPod{{Until: forever}, {Until: forever}},
		},
		"a pod that is created with a node is pinned": {"a bound", []ObservedPod{{Pinned: true, Until: forever}}},
		"a pod that finishes ends a wave": {
			"a created, a bound, a succeeded, b created", []ObservedPod{{Until: 0}, {From: 1, Until: forever}},
		},
		"a pod that waited starts in the wave in which it is bound": {
			"a created, b created, a bound, a succeeded, b bound", []ObservedPod{{Until: 0}, {From: 1, Until: forever}},
		},
		"a terminating pod still holds its node": {
			"a created, a bound, a terminating, b created, b bound", []ObservedPod{{Replaced: true, Until: forever}, {Until: forever}},
		},
		"a pod that succeeds while terminating was replaced": {
			"a created, a bound, a terminating, a succeeded, a deleted", []ObservedPod{{Replaced: true, Deleted: true}},
		},
		"deleting a finished pod neither replaces it nor ends a wave": {
			"a created, a bound, a succeeded, a deleted, b created", []ObservedPod{{Deleted: true}, {From: 1, Until: forever}},
		},
	} {
		t.Run(name, func(t *testing.T) {
			observed := historyOf(c.events)
			for i := range observed {
				observed[i].Pod = nil
			}
			assert.Equal(t, c.want, observed)
		})
	}
}

func TestAStateKeepsTheHistoryOfOwnedPodsAndTheWaveOfAll(t *testing.T) {
	observed := historyOf("owned created, system created, system deleted")
	state := newState(nil, observed, map[types.UID]types.UID{"owned": "root"})
	assert.Equal(t, historyOf("owned created"), state.History)
	assert.Equal(t, 1, state.Wave)
}
