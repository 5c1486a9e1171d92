package scenario

import (
	"fmt"
	"strings"

	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/meta"
)

// describeBudgets says why the budgets that cover a pod refuse its eviction.
func describeBudgets(budgets []*policyv1.PodDisruptionBudget, isReady bool) (cause, fix string) {
	var names []string
	for _, budget := range budgets {
		names = append(names, "PodDisruptionBudget/"+budget.Name)
	}
	if len(budgets) > 1 {
		return strings.Join(names, " and ") + " each cover it", "Let one PodDisruptionBudget cover each pod."
	}
	const countFix = "Narrow the PodDisruptionBudget's selector, or give minAvailable as a number."
	spec, status := budgets[0].Spec, budgets[0].Status
	if allowed := meta.FindStatusCondition(status.Conditions, policyv1.DisruptionAllowedCondition); allowed != nil &&
		allowed.Reason == policyv1.SyncFailedReason {
		return names[0] + " cannot count its pods: " + allowed.Message, countFix
	}
	if status.ExpectedPods == 0 && (spec.MaxUnavailable != nil || spec.MinAvailable != nil) {
		return names[0] + " cannot count its pods: no controller asks for any", countFix
	}
	cause = fmt.Sprintf("%s needs %d healthy and has %d", names[0], status.DesiredHealthy, status.CurrentHealthy)
	switch {
	case !isReady:
		return cause, "Make the pod Ready, or set unhealthyPodEvictionPolicy: AlwaysAllow on the PodDisruptionBudget."
	case status.ExpectedPods > status.DesiredHealthy:
		return fmt.Sprintf("%s of %d", cause, status.ExpectedPods),
			"Make the other pods Ready first: the PodDisruptionBudget then allows an eviction."
	case spec.MaxUnavailable != nil || spec.MinAvailable.String() == "100%": // more replicas would change nothing
		return cause, "Let the PodDisruptionBudget allow one eviction (maxUnavailable: 1)."
	}
	return cause, "Let the PodDisruptionBudget allow one eviction (maxUnavailable: 1), or run more replicas."
}
