package policy

import (
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podfit/podfit/internal/model/manifest"
	"github.com/podfit/podfit/internal/model/result"
)

// unmappedOwners lists, by namespace, the custom resources that seem to have pods of which no rule knows.
func unmappedOwners(items []*item) map[string][]*item {
	owners := map[string][]*item{}
	for _, it := range items {
		if it.MayMakePods() && !it.deleting() {
			owners[it.namespace] = append(owners[it.namespace], it)
		}
	}
	return owners
}

// allowForUnmapped lowers a finding that no pod meets some requirements, if they may be meant for the pods of an
// unmapped resource. Gatekeeper has no need of this, since it sees those pods.
func (inv *inventory) allowForUnmapped(finding *result.Finding, unmatched any) error {
	var selector metav1.LabelSelector
	if err := manifest.Convert(unmatched, &selector.MatchExpressions); err != nil {
		return fmt.Errorf("details.unmatched is not a list of a label selector's requirements: %w", err)
	}
	for _, owner := range inv.unmappedOwners()[finding.Namespace] {
		if owner.SuggestsLabels(&selector) {
			finding.Severity = result.Info
			finding.Message += fmt.Sprintf("; it may be meant for the pods of %s, whose labels are not known",
				owner.Ref())
			finding.Fix = fmt.Sprintf("To have it checked, map %s under workloads in podfit.yaml.", owner.kind.Kind)
			break
		}
	}
	return nil
}
