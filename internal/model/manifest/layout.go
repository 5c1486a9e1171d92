package manifest

import (
	"regexp"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// podFields are the scheduling fields of a pod spec.
var podFields = []string{
	"nodeSelector", "tolerations", "affinity", "topologySpreadConstraints", "priorityClassName", "priority",
	"preemptionPolicy", "nodeName", "schedulerName", "schedulingGates", "runtimeClassName",
}

// innerFields are the keys that give away a piece of a scheduling field wherever they stand, with their place in a pod
// spec.
var innerFields = map[string]string{
	"nodeAffinity":    "affinity.nodeAffinity",
	"podAffinity":     "affinity.podAffinity",
	"podAntiAffinity": "affinity.podAntiAffinity",

	"requiredDuringSchedulingIgnoredDuringExecution":  "affinity",
	"preferredDuringSchedulingIgnoredDuringExecution": "affinity",
	"nodeSelectorTerms": "affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution",
	"podAffinityTerm":   "affinity",
	"topologyKey":       "affinity",
	"maxSkew":           "topologySpreadConstraints",
	"whenUnsatisfiable": "topologySpreadConstraints",
	"effect":            "tolerations",
	"tolerationSeconds": "tolerations",
}

// otherNames are what people write for a field, too far from it to be a typo.
var otherNames = map[string]string{
	"antiaffinity": "podAntiAffinity", "priorityclass": "priorityClassName", "runtimeclass": "runtimeClassName",
	"topologyspread": "topologySpreadConstraints", "topologyconstraints": "topologySpreadConstraints",
	"spreadconstraints": "topologySpreadConstraints", "podtopologyspreadconstraints": "topologySpreadConstraints",
	"scheduler": "schedulerName", "affinities": "affinity", "taints": "tolerations",
}

var pdbFields = []string{"minAvailable", "maxUnavailable", "selector", "unhealthyPodEvictionPolicy"}

// layout says where one kind keeps its scheduling fields.
type layout struct {
	// podSpec is the path of the pod spec, if there is one.
	podSpec string
	// moved gives the fields that are kept elsewhere: from the path in a pod spec to the path in the object.
	moved map[string]string
	// isPDB is set for a PodDisruptionBudget, all of whose spec bears on scheduling.
	isPDB bool
}

// inObject turns a path in the pod spec into a path in the object, or "".
func (l *layout) inObject(podPath string) string {
	best := ""
	for from := range l.moved {
		if Within(podPath, from) && len(from) > len(best) {
			best = from
		}
	}
	switch {
	case best != "":
		return l.moved[best] + podPath[len(best):]
	case l.podSpec != "":
		return child(l.podSpec, podPath)
	}
	return ""
}

// schedules reports whether path is a scheduling field or lies in one.
func (l *layout) schedules(path string) bool {
	if l.isPDB {
		return Within(path, "spec")
	}
	for _, to := range l.moved {
		if Within(path, to) {
			return true
		}
	}
	inPod, found := strings.CutPrefix(path, l.podSpec+".")
	return found && slices.ContainsFunc(podFields, func(field string) bool { return Within(inPod, field) })
}

// names lists the keys that mark a scheduling field wherever they stand.
func (l *layout) names() []string {
	if l.isPDB {
		return pdbFields
	}
	return schedulingNames
}

var schedulingNames = slices.Concat(podFields, sortedKeys(innerFields))

// meant returns the scheduling key that key is or was meant to be, or "".
func (l *layout) meant(key string) string {
	if name, ok := otherNames[plain(key)]; ok && !l.isPDB {
		return name
	}
	return nearest(key, l.names())
}

// placeOf returns where a scheduling key belongs, or the field that it belongs somewhere in. It is "" if nowhere.
func (l *layout) placeOf(name string) string {
	if l.isPDB {
		return child("spec", name)
	}
	if inner, ok := innerFields[name]; ok {
		return l.inObject(inner)
	}
	return l.inObject(name)
}

var separators = regexp.MustCompile(`[-_ ]`)

func plain(key string) string { return strings.ToLower(separators.ReplaceAllString(key, "")) }

// nearest returns the name that key is a typo of, or "". Longer names allow more typos.
func nearest(key string, names []string) string {
	key = plain(key)
	best, least := "", len(key)
	for _, name := range names {
		allowed := min((len(name)+1)/4, 2) + len(name)/20
		if len(key) > len(name)+allowed {
			continue
		}
		if distance := levenshtein.ComputeDistance(key, strings.ToLower(name)); distance <= allowed &&
			distance < least {
			best, least = name, distance
		}
	}
	return best
}
