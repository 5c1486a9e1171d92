package runner

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/podfit/podfit/internal/model/manifest"
	"github.com/podfit/podfit/internal/model/result"
	"github.com/podfit/podfit/internal/model/suite"
)

// cellKey is equal for the cells of one matrix that give the cluster the same objects.
type cellKey [sha256.Size]byte

// placement is what the cluster added to the run of a cell.
type placement struct {
	outcome           result.Case
	skipped, unjudged []result.Skip
}

// prepareCell takes out of a cell's pods what cannot bear on placement, so that a run is the same whichever of the like
// cells it was made for. An operator, an admission policy and an upgrade may go by any field.
func (p *Prepared) prepareCell() error {
	upgrades := slices.ContainsFunc(p.Then, func(step suite.Scenario) bool { return step.Action == suite.Upgrade })
	if len(p.Matrix) == 0 || p.Operator != nil || len(p.settings.Policies) > 0 || upgrades || p.startsPlaced() {
		return nil
	}
	images, err := imagesFor(p.release, p.given)
	if err != nil {
		return err
	}
	p.release = slices.Clone(p.release)
	parts := []any{p.File, p.Name}
	for i, object := range p.release {
		if image, found := images[object]; found {
			p.release[i] = withoutCommands(object, image)
		}
		switch kind := object.GetKind(); {
		case object.GetAPIVersion() == "v1" && (kind == "ConfigMap" || kind == "Secret"):
			parts = append(parts, object.Ref(), object.GetNamespace(), object.GetAnnotations())
		case p.release[i] != object:
			parts = append(parts, object.Ref(), object.GetAPIVersion(), object.GetAnnotations(), p.release[i].Typed)
		default:
			parts = append(parts, object.Object)
		}
	}
	encoded, err := json.Marshal(parts)
	p.cell = new(cellKey(sha256.Sum256(encoded)))
	return err
}

// imagesFor names an image for each workload of a release that can do without its commands. Two pod templates stay
// equal or unequal, since their hashes are labels, and since a second object of one name is an update of the first.
func imagesFor(release, given []*manifest.Object) (map[*manifest.Object]string, error) {
	var templates []string
	templateOf, names, kept := map[*manifest.Object]string{}, map[string]string{}, sets.New[string]()
	for i, object := range slices.Concat(given, release) {
		template, _, hasPods := object.Template()
		if !hasPods {
			continue
		}
		encoded, err := json.Marshal(template)
		if err != nil {
			return nil, err
		}
		own, name := string(encoded), object.GetNamespace()+"/"+object.Ref()
		if earlier, isRepeated := names[name]; isRepeated {
			kept.Insert(own, earlier)
		}
		if i < len(given) || object.Mapping() != nil || object.Invalid || hasPaddedImage(&template.Spec) {
			kept.Insert(own)
		}
		templates, templateOf[object], names[name] = append(templates, own), own, own
	}
	images := map[*manifest.Object]string{}
	for object, own := range templateOf {
		if !kept.Has(own) {
			images[object] = fmt.Sprint("app-", slices.Index(templates, own))
		}
	}
	return images, nil
}

// hasPaddedImage finds the one fault of a container that Kubernetes refuses in a pod, and not in its template.
func hasPaddedImage(spec *corev1.PodSpec) bool {
	return slices.ContainsFunc(slices.Concat(spec.InitContainers, spec.Containers), func(c corev1.Container) bool {
		return c.Image != strings.TrimSpace(c.Image)
	})
}

// withoutCommands returns a built-in workload less what its containers run, and less its pods' own annotations, such as
// checksums. The rules have validated those.
func withoutCommands(object *manifest.Object, image string) *manifest.Object {
	plain := *object
	plain.Typed = object.Typed.DeepCopyObject()
	template, _, _ := plain.Template() // that of the copy
	maps.DeleteFunc(template.Annotations, func(key, _ string) bool { return !strings.Contains(key, "kubernetes.io/") })
	for _, containers := range [][]corev1.Container{template.Spec.InitContainers, template.Spec.Containers} {
		for i := range containers {
			c := &containers[i]
			c.Image, c.ImagePullPolicy, c.Command, c.Args, c.Env, c.EnvFrom = image, "", nil, nil, nil, nil
			c.LivenessProbe, c.ReadinessProbe, c.StartupProbe, c.Lifecycle = nil, nil, nil, nil
		}
	}
	return &plain
}

// placeOnce takes over the placement of an earlier like cell, if there was one.
func (c *caseRun) placeOnce(ctx context.Context, earlier map[cellKey]placement) error {
	if c.cell == nil || earlier == nil {
		return c.placeUntilFailure(ctx)
	}
	ofRules := placement{outcome: c.outcome, skipped: c.skipped}
	placed, isKnown := earlier[*c.cell]
	var err error
	if !isKnown {
		c.outcome.Failures, c.skipped = nil, nil
		err = c.placeUntilFailure(ctx)
		placed = placement{c.outcome, c.skipped, c.unjudged}
		if err == nil && !c.hadRefusals { // which the cell's own findings may excuse
			earlier[*c.cell] = placed
		}
	}
	c.outcome, c.skipped, c.unjudged = placed.outcome, slices.Concat(ofRules.skipped, placed.skipped), placed.unjudged
	c.outcome.Matrix, c.outcome.Failures = c.Matrix, slices.Concat(ofRules.outcome.Failures, placed.outcome.Failures)
	return err
}
