package manifest

import (
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
)

// unmapped notes a custom resource that holds scheduling fields, which nothing will check.
func (r *review) unmapped() {
	r.isUnmapped = true
	var paths []string
	findKeys("", r.Object.Object, func(at badField) bool {
		if steersPods(at) {
			paths = append(paths, at.path)
		}
		return steersPods(at) || at.path == "status" || at.path == "metadata"
	})
	if len(paths) == 0 {
		return
	}
	r.unchecked = fmt.Sprintf("it holds scheduling fields (%s), and podfit has no mapping for its kind",
		listPaths(paths))
	if i := slices.IndexFunc(paths, func(path string) bool {
		return !strings.Contains(path, "[") && parent(path) != ""
	}); i >= 0 {
		r.unchecked += fmt.Sprintf(
			"; add one under workloads in podfit.yaml, such as {apiVersion: %s, kind: %s, podSpec: %s}",
			r.GetAPIVersion(), r.GetKind(), parent(paths[i]))
	} else {
		r.unchecked += "; a mapping under workloads in podfit.yaml cannot lead into a list, " +
			"so test it with its operator"
	}
}

// maxPodHintDepth reaches spec.template.spec.containers, but not the patterns in a policy that is about pods.
const maxPodHintDepth = 4

// MayMakePods reports whether the object is a custom resource without a mapping that seems to have pods: it holds
// scheduling fields, or says how many of what to run. A monitor, a route or a certificate does neither.
func (o *Object) MayMakePods() bool {
	if !o.isUnmapped {
		return false
	}
	found := o.unchecked != ""
	findKeys("spec", o.Object["spec"], func(at badField) bool {
		found = found || hintsAtPods(at)
		return found || strings.Count(at.path, ".") >= maxPodHintDepth-1
	})
	return found
}

func hintsAtPods(at badField) bool {
	_, isNumber := at.value.(int64)
	switch at.key {
	case "replicas", "replicaCount", "instances", "numberOfInstances", "members", "clusterSize",
		"image", "containers", "podTemplate", "podSpec", "podMetadata", "chart":
		return true
	case "resources":
		return lookup(at.value, "requests") != nil || lookup(at.value, "limits") != nil
	case "count":
		return isNumber
	case "size", "version":
		return at.parent == "spec"
	}
	return false
}

// SuggestsLabels reports whether a selector seems meant for the pods that an operator makes of the object. Operators
// label them with the resource's name or kind, under a key of their own domain, or with labels that it holds.
func (o *Object) SuggestsLabels(selector *metav1.LabelSelector) bool {
	if slices.ContainsFunc(selector.MatchExpressions, o.isNamedBy) {
		return true
	}
	wanted, err := metav1.LabelSelectorAsSelector(selector)
	if err != nil {
		return false
	}
	found := false
	findKeys("", o.Object, func(at badField) bool {
		var written labels.Set
		isLabels := strings.HasSuffix(strings.ToLower(at.key), "labels")
		found = found || isLabels && Convert(at.value, &written) == nil && wanted.Matches(written)
		return found
	})
	return found
}

func (o *Object) isNamedBy(requirement metav1.LabelSelectorRequirement) bool {
	if requirement.Operator != metav1.LabelSelectorOpIn && requirement.Operator != metav1.LabelSelectorOpExists {
		return false
	}
	if prefix, _, found := strings.Cut(requirement.Key, "/"); found && domain(prefix) == domain(o.kind().Group) {
		return true
	}
	kind := plain(o.GetKind())
	return slices.ContainsFunc(requirement.Values, func(value string) bool {
		const shortest = 3 // fewer letters are part of a kind by chance
		namesKind := len(value) >= shortest &&
			(strings.Contains(kind, plain(value)) || strings.Contains(plain(value), kind))
		return namesKind || strings.Contains(words(value), words(o.GetName()))
	})
}

// domain is the last two parts of a DNS name.
func domain(name string) string {
	parts := strings.Split(name, ".")
	return strings.Join(parts[max(len(parts)-2, 0):], ".")
}

var wordBreaks = strings.NewReplacer(".", "-", "_", "-")

// words puts a dash around each word, so that one name is found in another only as whole words.
func words(name string) string { return "-" + wordBreaks.Replace(name) + "-" }
