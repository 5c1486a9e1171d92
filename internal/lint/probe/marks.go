package probe

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/podfit/podfit/internal/model/manifest"
	"github.com/podfit/podfit/internal/model/result"
)

var commentLine = regexp.MustCompile(`(?m)^[ \t]*#.*$`)

func markersIn(text string) []int {
	var numbers []int
	for _, match := range markerPattern.FindAllStringSubmatch(text, -1) {
		if number, err := strconv.Atoi(match[1]); err == nil && !slices.Contains(numbers, number) {
			numbers = append(numbers, number)
		}
	}
	return numbers
}

var (
	// encodedMarker is a part of every marker in base64, at each of the three offsets.
	encodedMarker = [][]byte{[]byte("LmNvbS9wcm9i"), []byte("Y29tL3Byb2Jl"), []byte("b20vcHJvYmUt")}
	base64Text    = regexp.MustCompile(`[A-Za-z0-9+/]{24,}`)
)

// encodedMarkersIn finds the markers that a document holds in base64, as a Secret does.
func encodedMarkersIn(doc []byte) []int {
	if !slices.ContainsFunc(encodedMarker, func(part []byte) bool { return bytes.Contains(doc, part) }) {
		return nil
	}
	var numbers []int
	for _, text := range base64Text.FindAll(doc, -1) {
		decoded, _ := base64.RawStdEncoding.DecodeString(string(text)) // it gives what it could decode
		numbers = append(numbers, markersIn(string(decoded))...)
	}
	return numbers
}

// holdsWhole reports whether a field has all of a marker, beside whatever else the chart puts there.
func (s *renderedWorkload) holdsWhole(f field, number int) bool {
	wanted := marker(number)
	if f == tolerations {
		return !slices.ContainsFunc(wanted.Tolerations, func(w corev1.Toleration) bool {
			return !slices.ContainsFunc(s.spec.Tolerations, func(t corev1.Toleration) bool { return covers(t, w) })
		})
	}
	return !slices.ContainsFunc(wanted.labelNames(), func(name string) bool {
		switch f {
		case nodeSelector:
			return s.spec.NodeSelector[name] != wanted.Labels[name]
		case affinity:
			return !strings.Contains(s.spec.Affinity.String(), name)
		}
		return !slices.ContainsFunc(s.spec.TopologySpreadConstraints, func(c corev1.TopologySpreadConstraint) bool {
			return c.TopologyKey == name
		})
	})
}

// covers reports whether t tolerates the taint that wanted is written for.
func covers(t, wanted corev1.Toleration) bool {
	return t.Key == wanted.Key && (t.Effect == "" || t.Effect == wanted.Effect) &&
		(t.Operator == corev1.TolerationOpExists || t.Value == wanted.Value)
}

// spills finds the entries of a marker that became fields above the pod spec, where decoding does not look for them.
func spills(object *manifest.Object, specPath string) []result.Finding {
	var findings []result.Finding
	level, prefix := object.Object, ""
	for step := range strings.SplitSeq(specPath, ".") {
		for _, name := range slices.Sorted(maps.Keys(level)) {
			if markerPattern.MatchString(name) {
				findings = append(findings, object.Finding(manifest.MisplacedField, result.Error, prefix+name,
					fmt.Sprintf("the entry %s lands outside the pod spec",
						name), "Indent every line of the value, with `nindent`."))
			}
		}
		level, _ = level[step].(map[string]any)
		prefix += step + "."
	}
	return findings
}
