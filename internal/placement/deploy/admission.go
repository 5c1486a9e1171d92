package deploy

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/podfit/podfit/internal/placement/settle"
)

const (
	limitRangerAnnotation = "kubernetes.io/limit-ranger"
	admissionPoll         = 2 * time.Millisecond
)

// awaitAdmission returns once the API server's admission, which reads from caches, goes by a new object.
func (s *Site) awaitAdmission(ctx context.Context, object client.Object) error {
	var inForce wait.ConditionWithContextFunc
	switch typed := object.(type) {
	case *corev1.ResourceQuota:
		if err := s.Settle(ctx, settle.QuotasAreCurrent); err != nil {
			return err
		}
		return s.awaitQuotas(ctx, typed.Namespace)
	case *schedulingv1.PriorityClass:
		inForce = func(ctx context.Context) (bool, error) {
			_, err := s.tryPod(ctx, metav1.NamespaceDefault, typed.Name)
			if apierrors.IsForbidden(err) {
				return !strings.Contains(err.Error(), "no PriorityClass with name"), nil
			}
			return true, err
		}
	case *corev1.LimitRange:
		inForce = func(ctx context.Context) (bool, error) {
			pod, err := s.tryPod(ctx, typed.Namespace, "")
			if apierrors.IsForbidden(err) {
				return true, nil
			}
			return !hasDefaults(typed) || pod.Annotations[limitRangerAnnotation] != "", err
		}
	default:
		return nil
	}
	if err := wait.PollUntilContextTimeout(ctx, admissionPoll, settle.StallTimeout, true, inForce); err != nil {
		return fmt.Errorf("waiting for %s to take effect: %w", object.GetName(), err)
	}
	return nil
}

func hasDefaults(limits *corev1.LimitRange) bool {
	return slices.ContainsFunc(limits.Spec.Limits, func(limit corev1.LimitRangeItem) bool {
		return limit.Type == corev1.LimitTypeContainer && len(limit.DefaultRequest) > 0
	})
}

// awaitQuotas makes a quota that forbids something harmless. Admission sees changes in order, so once it enforces that
// one it knows the others.
func (s *Site) awaitQuotas(ctx context.Context, namespace string) error {
	sentinel := &corev1.ResourceQuota{
		ObjectMeta: metav1.ObjectMeta{GenerateName: "podfit-", Namespace: namespace, Labels: map[string]string{AppliedLabel: "true"}},
		Spec:       corev1.ResourceQuotaSpec{Hard: corev1.ResourceList{"count/podtemplates": {}}},
	}
	if err := s.API.Client.Create(ctx, sentinel); err != nil {
		return err
	}
	err := wait.PollUntilContextTimeout(ctx, admissionPoll, settle.StallTimeout, true, func(ctx context.Context) (bool, error) {
		pod := trialPod(namespace, "")
		err := s.API.Client.Create(ctx, &corev1.PodTemplate{ObjectMeta: pod.ObjectMeta, Template: corev1.PodTemplateSpec{Spec: pod.Spec}}, client.DryRunAll)
		if apierrors.IsForbidden(err) {
			return strings.Contains(err.Error(), sentinel.Name), nil
		}
		return false, err
	})
	if err != nil {
		return fmt.Errorf("waiting for the quotas of %s to take effect: %w", namespace, err)
	}
	return s.API.Client.Delete(ctx, sentinel)
}

func (s *Site) tryPod(ctx context.Context, namespace, priorityClass string) (*corev1.Pod, error) {
	pod := trialPod(namespace, priorityClass)
	return pod, s.API.Client.Create(ctx, pod, client.DryRunAll)
}

func trialPod(namespace, priorityClass string) *corev1.Pod {
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{GenerateName: "trial-", Namespace: namespace},
		Spec:       corev1.PodSpec{PriorityClassName: priorityClass, Containers: []corev1.Container{{Name: "trial", Image: "trial"}}},
	}
}
