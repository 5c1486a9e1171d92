package gatekeeper

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/podfit/podfit/internal/model/manifest"
	"github.com/podfit/podfit/internal/util/phrase"
)

var crdKind = apiextensionsv1.SchemeGroupVersion.WithKind("CustomResourceDefinition")

// podReport is what one Gatekeeper pod says of a template or a constraint.
type podReport struct {
	ID                 string   `json:"id"`
	Operations         []string `json:"operations"`
	ObservedGeneration int64    `json:"observedGeneration"`
	Enforced           bool     `json:"enforced"`
	Errors             []struct {
		Message  string `json:"message"`
		Location string `json:"location"`
	} `json:"errors"`
}

func (r podReport) reviews() bool {
	return slices.Contains(r.Operations, "webhook") || slices.Contains(r.Operations, "audit")
}

// writeConflict matches an error that Gatekeeper reports after it wrote from a stale cache, and clears when it tries
// again.
var writeConflict = regexp.MustCompile(`^Could not .*(already exists|the object has been modified)`)

// reports returns each pod's report on an object, and what to wait for if one is out of date.
func reports(live *unstructured.Unstructured) (byPod []podReport, waitingFor string, err error) {
	status, _ := live.Object["status"].(tree)
	if err := manifest.Convert(status["byPod"], &byPod); err != nil {
		return nil, "", fmt.Errorf("cannot read its status: %w", err)
	}
	if len(byPod) == 0 {
		return nil, "no Gatekeeper pod has reported on it; is Gatekeeper running?", nil
	}
	var faults []string
	for _, report := range byPod {
		if report.ObservedGeneration != live.GetGeneration() {
			waitingFor = fmt.Sprintf("pod %s has not read generation %d", report.ID, live.GetGeneration())
			continue
		}
		for _, fault := range report.Errors {
			if writeConflict.MatchString(fault.Message) {
				waitingFor = fmt.Sprintf("pod %s says: %s", report.ID, fault.Message)
				continue
			}
			faults = append(faults, strings.TrimSpace(fault.Location+" "+fault.Message))
		}
	}
	if len(faults) > 0 {
		return nil, "", errors.New("refused by Gatekeeper: " + strings.Join(phrase.Distinct(faults), "\n"))
	}
	return byPod, waitingFor, nil
}

func (c *Cluster) reportsOn(
	ctx context.Context, kind schema.GroupVersionKind, name string,
) ([]podReport, string, error) {
	live, err := c.get(ctx, kind, name)
	if err != nil {
		return nil, "", err
	}
	if live == nil {
		return nil, "", fmt.Errorf("%s/%s has been deleted", kind.Kind, name)
	}
	return reports(live)
}

// awaitTemplate waits until Gatekeeper has compiled a template and the API server serves its kind.
func (c *Cluster) awaitTemplate(ctx context.Context, s step) error {
	name := s.object.GetName()
	return await(ctx, func() (string, error) {
		if _, waitingFor, err := c.reportsOn(ctx, templateKind, name); waitingFor != "" || err != nil {
			return waitingFor, err
		}
		live, err := c.get(ctx, crdKind, name+"."+constraintGroup.Group)
		if live == nil || err != nil {
			return "Gatekeeper has not made its CRD", err
		}
		var crd apiextensionsv1.CustomResourceDefinition
		if err := manifest.Convert(live, &crd); err != nil {
			return "", err
		}
		if crd.DeletionTimestamp != nil || !apihelpers.IsCRDConditionTrue(&crd, apiextensionsv1.Established) {
			return "its CRD is not established", nil
		}
		return "", nil
	})
}

// awaitConstraint waits for every pod that has the template: the constraint's own status lists only those
// that have seen it so far.
func (c *Cluster) awaitConstraint(ctx context.Context, s step) error {
	return await(ctx, func() (string, error) {
		byPod, waitingFor, err := c.reportsOn(ctx, s.object.GroupVersionKind(), s.object.GetName())
		if waitingFor != "" || err != nil {
			return waitingFor, err
		}
		templatePods, waitingFor, err := c.reportsOn(ctx, templateKind, strings.ToLower(s.object.GetKind()))
		if waitingFor != "" || err != nil {
			return waitingFor, err
		}
		return notEnforcing(templatePods, byPod), nil
	})
}

func notEnforcing(templatePods, byPod []podReport) string {
	waitingFor := "no Gatekeeper pod runs the webhook or the audit"
	for _, pod := range templatePods {
		if !pod.reviews() {
			continue
		}
		if !slices.ContainsFunc(byPod, func(r podReport) bool { return r.ID == pod.ID && r.Enforced }) {
			return fmt.Sprintf("pod %s does not enforce it yet", pod.ID)
		}
		waitingFor = ""
	}
	return waitingFor
}
