package filter

import (
	"maps"
	"reflect"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	utilfeature "k8s.io/apiserver/pkg/util/feature"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes/fake"
	"k8s.io/client-go/tools/events"
	"k8s.io/kubernetes/pkg/features"
	"k8s.io/kubernetes/pkg/scheduler"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/names"
	"sigs.k8s.io/randfill"

	"github.com/podfit/podfit/internal/scheduling/profile"
)

// These tests fail on a Kubernetes release that adds a filter or a field, until it is used or listed with its reason.

func TestEveryFilterOfTheDefaultProfileIsRunOrLeftOutWithAReason(t *testing.T) {
	leftOut := map[string]string{
		names.DynamicResources: "a case whose pods have ResourceClaims is skipped",
		names.NodeVolumeLimits: "the limits come from CSINode objects, and no node has one",
	}
	settings, err := profile.Default()
	require.NoError(t, err)
	// Only the scheduler knows which plugins of a profile are filters. It is never started.
	client := fake.NewClientset()
	built, err := scheduler.New(t.Context(), client, informers.NewSharedInformerFactory(client, 0), nil,
		func(string) events.EventRecorderLogger { return &events.FakeRecorder{} }, scheduler.WithProfiles(settings))
	require.NoError(t, err)
	var filters []string
	for _, plugin := range built.Profiles[settings.SchedulerName].ListPlugins().Filter.Enabled {
		filters = append(filters, plugin.Name)
	}
	assert.ElementsMatch(t, filters, slices.AppendSeq(slices.Collect(maps.Keys(factories)), maps.Keys(leftOut)))
}

func TestASignatureKeepsEveryPodSpecFieldThatAFilterReads(t *testing.T) {
	assertKeptOrListed(t, func(spec corev1.PodSpec) corev1.PodSpec { return spec }, map[string]string{
		"Hostname": "no filter reads it, and each pod of a StatefulSet has its own",
	})
}

func TestASignatureKeepsEveryContainerFieldThatAFilterReads(t *testing.T) {
	const process = "it only sets up or watches the process"
	leftOut := map[string]string{
		"Args": process, "Command": process, "Env": process, "EnvFrom": process, "Lifecycle": process, "LivenessProbe": process,
		"Name": process, "ReadinessProbe": process, "SecurityContext": process, "StartupProbe": process, "Stdin": process,
		"StdinOnce": process, "TTY": process, "TerminationMessagePath": process, "TerminationMessagePolicy": process,
		"VolumeDevices": process, "WorkingDir": process,

		"Image":           "it only changes the score of a node",
		"ImagePullPolicy": "only the kubelet reads it",
		"ResizePolicy":    "it applies once the pod has a node",
	}
	if !utilfeature.DefaultFeatureGate.Enabled(features.VolumeBindMountOptions) {
		leftOut["VolumeMounts"] = "NodeDeclaredFeatures reads only bindMountOptions, whose feature gate is off"
	}
	assertKeptOrListed(t, func(c corev1.Container) corev1.PodSpec { return corev1.PodSpec{Containers: []corev1.Container{c}} }, leftOut)
	assertKeptOrListed(t, func(c corev1.Container) corev1.PodSpec { return corev1.PodSpec{InitContainers: []corev1.Container{c}} }, leftOut)
}

// assertKeptOrListed sets each field of a T in turn. The signature must change unless the field is listed.
func assertKeptOrListed[T any](t *testing.T, specOf func(T) corev1.PodSpec, leftOut map[string]string) {
	t.Helper()
	signatureOf := func(part T) string {
		signature, err := Signature(&corev1.Pod{Spec: specOf(part)}, nil)
		require.NoError(t, err)
		return signature
	}
	filler := randfill.NewWithSeed(1).NilChance(0).NumElements(1, 1)
	var zero T
	var ignored []string
	for field := range reflect.TypeFor[T]().Fields() {
		var part T
		for value := reflect.ValueOf(&part).Elem().FieldByIndex(field.Index); value.IsZero(); {
			filler.Fill(value.Addr().Interface())
		}
		if signatureOf(part) == signatureOf(zero) {
			ignored = append(ignored, field.Name)
		}
	}
	assert.ElementsMatch(t, slices.Collect(maps.Keys(leftOut)), ignored)
}
