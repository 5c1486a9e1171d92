package gatekeeper

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/podfit/podfit/internal/lint/policy"
	"github.com/podfit/podfit/internal/model/config"
	"github.com/podfit/podfit/internal/model/manifest"
)

var (
	templateKind = schema.GroupVersionKind{
		Group: "templates.gatekeeper.sh", Version: "v1", Kind: "ConstraintTemplate",
	}
	syncSetKind     = schema.GroupVersionKind{Group: "syncset.gatekeeper.sh", Version: "v1alpha1", Kind: "SyncSet"}
	constraintGroup = schema.GroupVersion{Group: "constraints.gatekeeper.sh", Version: "v1beta1"}
)

const (
	// owner is podfit's name as a field manager, in managedByLabel, and for its SyncSet.
	owner          = "podfit"
	managedByLabel = "app.kubernetes.io/managed-by"
	// waiversParameter is the one parameter that podfit adds to a rule's own. entry.rego reads it.
	waiversParameter = "podfitWaivers"
)

// Argo CD applies lower waves first.
const (
	syncSetWave = iota
	templateWave
	constraintWave
)

type tree = map[string]any

func newObject(
	kind schema.GroupVersionKind, name string, wave int, annotations map[string]string, spec tree,
) (*unstructured.Unstructured, error) {
	all := map[string]string{"argocd.argoproj.io/sync-wave": strconv.Itoa(wave)}
	maps.Copy(all, annotations)
	object := &unstructured.Unstructured{}
	return object, manifest.Convert(tree{
		"apiVersion": kind.GroupVersion().String(), "kind": kind.Kind,
		"metadata": tree{"name": name, "labels": tree{managedByLabel: owner}, "annotations": all},
		"spec":     spec,
	}, &object.Object)
}

// kindName turns fits-no-node into PodfitFitsNoNode.
func kindName(id string) string {
	name := "Podfit"
	for word := range strings.SplitSeq(id, "-") {
		name += strings.ToUpper(word[:1]) + word[1:]
	}
	return name
}

func newTemplate(p policy.Policy) (*unstructured.Unstructured, error) {
	kind := kindName(p.ID)
	if max(len(kind+"List"), len(p.ID)) > validation.DNS1035LabelMaxLength {
		return nil, notExportable("its id is too long for the name of a kind")
	}
	entry, libs, err := templateCode(p)
	if err != nil {
		return nil, err
	}
	annotations := map[string]string{"metadata.gatekeeper.sh/title": p.ID, "description": p.Summary}
	if len(p.Inventory) > 0 {
		if annotations["metadata.gatekeeper.sh/requires-sync-data"], err = syncRequirements(p.Inventory); err != nil {
			return nil, err
		}
	}
	return newObject(templateKind, strings.ToLower(kind), templateWave, annotations, tree{
		"crd": tree{"spec": tree{
			"names":      tree{"kind": kind},
			"validation": tree{"openAPIV3Schema": parameterSchema(p.Parameters)},
		}},
		"targets": []tree{{
			"target": "admission.k8s.gatekeeper.sh",
			"code":   []tree{{"engine": "Rego", "source": tree{"version": "v1", "rego": entry, "libs": libs}}},
		}},
	})
}

// syncRequirements asks for every kind. Gatekeeper wants the JSON inside quotes.
func syncRequirements(kinds []schema.GroupVersionKind) (string, error) {
	var clauses []string
	for _, kind := range kinds {
		clause, err := json.Marshal([]map[string][]string{
			{"groups": {kind.Group}, "versions": {kind.Version}, "kinds": {kind.Kind}},
		})
		if err != nil {
			return "", err
		}
		clauses = append(clauses, string(clause))
	}
	return fmt.Sprintf("\"[\n  %s\n]\"", strings.Join(clauses, ",\n  ")), nil
}

func newConstraint(
	p policy.Policy, action Action, parameters tree, excluded []string,
) (*unstructured.Unstructured, error) {
	match := tree{}
	if len(p.Kinds) > 0 {
		match["kinds"] = matchKinds(p.Kinds)
	}
	if len(excluded) > 0 {
		match["excludedNamespaces"] = excluded
	}
	spec := tree{"enforcementAction": action, "match": match}
	if len(parameters) > 0 {
		spec["parameters"] = parameters
	}
	// The kind does not exist until Gatekeeper has read the template.
	annotations := map[string]string{"argocd.argoproj.io/sync-options": "SkipDryRunOnMissingResource=true"}
	return newObject(constraintGroup.WithKind(kindName(p.ID)), p.ID, constraintWave, annotations, spec)
}

func matchKinds(kinds []schema.GroupKind) []tree {
	byGroup := map[string][]string{}
	for _, kind := range kinds {
		byGroup[kind.Group] = append(byGroup[kind.Group], kind.Kind)
	}
	var entries []tree
	for _, group := range slices.Sorted(maps.Keys(byGroup)) {
		slices.Sort(byGroup[group])
		entries = append(entries, tree{"apiGroups": []string{group}, "kinds": slices.Compact(byGroup[group])})
	}
	return entries
}

// withWaivers keeps those that have ended, too: the template reads the clock, so the export need not.
func withWaivers(p policy.Policy, waivers []config.Waiver) tree {
	var own []tree
	for _, w := range waivers {
		if w.Rule != p.ID {
			continue
		}
		entry := tree{"object": w.Object, "reason": w.Reason}
		if w.Namespace != "" {
			entry["namespace"] = w.Namespace
		}
		if !w.Until.IsZero() {
			entry["until"] = w.Until.Format(time.DateOnly)
		}
		own = append(own, entry)
	}
	parameters := tree{}
	maps.Copy(parameters, p.Values)
	if len(own) > 0 {
		parameters[waiversParameter] = own
	}
	return parameters
}

func newSyncSet(kinds []schema.GroupVersionKind) (*unstructured.Unstructured, error) {
	var entries []tree
	for _, kind := range kinds {
		entries = append(entries, tree{"group": kind.Group, "version": kind.Version, "kind": kind.Kind})
	}
	return newObject(syncSetKind, owner, syncSetWave, nil, tree{"gvks": entries})
}

func compareKinds(a, b schema.GroupVersionKind) int {
	return cmp.Or(cmp.Compare(a.Group, b.Group), cmp.Compare(a.Version, b.Version), cmp.Compare(a.Kind, b.Kind))
}

func ref(object *unstructured.Unstructured) string { return object.GetKind() + "/" + object.GetName() }
