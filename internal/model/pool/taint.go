package pool

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/kubernetes/pkg/util/taints"

	"github.com/podfit/podfit/internal/model/strictyaml"
)

// ParseTaint reads key=value:Effect or key:Effect, as `kubectl taint` does.
func ParseTaint(text string) (corev1.Taint, error) {
	effects := []string{
		string(corev1.TaintEffectNoSchedule), string(corev1.TaintEffectPreferNoSchedule),
		string(corev1.TaintEffectNoExecute),
	}
	colon := strings.LastIndex(text, ":")
	if colon < 0 {
		return corev1.Taint{}, fmt.Errorf(
			"taint %q has no effect; write key=value:Effect, as in dedicated=db:NoSchedule", text)
	}
	// This also keeps out kubectl's form for removing a taint, which ends in a dash.
	if effect := text[colon+1:]; !slices.Contains(effects, effect) {
		return corev1.Taint{}, fmt.Errorf("taint %q has the unknown effect %q; %s",
			text, effect, strictyaml.Suggest(effect, effects))
	}
	parsed, _, err := taints.ParseTaints([]string{text})
	if err != nil {
		return corev1.Taint{}, fmt.Errorf("taint %q is not key=value:Effect: %w", text, err)
	}
	return parsed[0], nil
}

// FormatTaint writes a taint as ParseTaint reads it.
func FormatTaint(taint corev1.Taint) string { return taint.ToString() }
