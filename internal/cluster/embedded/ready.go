package embedded

import (
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/client-go/kubernetes"
	"k8s.io/kubernetes/pkg/apis/core"
	schedulingv1 "k8s.io/kubernetes/pkg/apis/scheduling/v1"
)

// repairHook ends a whole poll period after the others, so only what needs it waits for it: see afterRepair.
const repairHook = "poststarthook/start-service-ip-repair-controllers"

func (s *apiServer) awaitReady(ctx context.Context) error {
	if err := s.awaitHooks(ctx, repairHook); err != nil {
		return err
	}
	return createSystemObjects(ctx, s.client)
}

func (s *apiServer) awaitHooks(ctx context.Context, except ...string) error {
	var unready error
	err := wait.PollUntilContextTimeout(ctx, 2*pollInterval, startTimeout,
		true, func(ctx context.Context) (bool, error) {
			select {
			case <-s.done:
				return false, fmt.Errorf("it stopped: %w", s.err)
			case <-s.failure.happened.Done():
				return false, s.failure.err()
			default:
			}
			unready = s.checkHooks(ctx, except...)
			return unready == nil, nil
		})
	return errors.Join(err, unready)
}

func (s *apiServer) checkHooks(ctx context.Context, except ...string) error {
	request := s.client.Discovery().RESTClient().Get().AbsPath("/readyz").MaxRetries(0)
	for _, hook := range except {
		request.Param("exclude", hook)
	}
	return request.Do(ctx).Error()
}

// afterRepair is an admission step that holds a Service until repairHook has ended, unless it is headless. No port is
// handed out before, and the hook's first pass fails for good if it meets a Service whose address it has not yet seen.
type afterRepair func() error

func (afterRepair) Handles(operation admission.Operation) bool {
	return operation == admission.Create || operation == admission.Update
}

func (await afterRepair) Admit(_ context.Context, request admission.Attributes, _ admission.ObjectInterfaces) error {
	service, isService := request.GetObject().(*core.Service)
	if isService && service.Spec.ClusterIP != core.ClusterIPNone {
		return await()
	}
	return nil
}

func createSystemObjects(ctx context.Context, client kubernetes.Interface) error {
	for _, name := range systemNamespaces {
		namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}
		if _, err := client.CoreV1().Namespaces().Create(ctx, namespace, metav1.CreateOptions{}); err != nil {
			return err
		}
	}
	for _, class := range schedulingv1.SystemPriorityClasses() {
		if _, err := client.SchedulingV1().PriorityClasses().Create(ctx, class, metav1.CreateOptions{}); err != nil {
			return err
		}
	}
	return nil
}
