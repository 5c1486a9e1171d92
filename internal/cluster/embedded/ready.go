package embedded

import (
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes"
	schedulingv1 "k8s.io/kubernetes/pkg/apis/scheduling/v1"
)

// repairHook ends a whole poll period after the others. All that a case needs of it is that Services can be made.
const repairHook = "poststarthook/start-service-ip-repair-controllers"

func (s *apiServer) awaitReady(ctx context.Context) error {
	if err := s.await(ctx, s.hooksAreDone(repairHook)); err != nil {
		return err
	}
	if err := createSystemObjects(ctx, s.client); err != nil {
		return err
	}
	return s.await(ctx, s.tryService)
}

// await repeats a check until it has no error.
func (s *apiServer) await(ctx context.Context, check func(context.Context) error) error {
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
			unready = check(ctx)
			return unready == nil, nil
		})
	return errors.Join(err, unready)
}

func (s *apiServer) hooksAreDone(except ...string) func(context.Context) error {
	return func(ctx context.Context) error {
		request := s.client.Discovery().RESTClient().Get().AbsPath("/readyz").MaxRetries(0)
		for _, hook := range except {
			request.Param("exclude", hook)
		}
		return request.Do(ctx).Error()
	}
}

// tryService shows that cluster IPs and node ports are handed out, which a dry run would not.
func (s *apiServer) tryService(ctx context.Context) error {
	services := s.client.CoreV1().Services(metav1.NamespaceSystem)
	trial, err := services.Create(ctx, &corev1.Service{
		ObjectMeta: metav1.ObjectMeta{GenerateName: "trial-"},
		Spec:       corev1.ServiceSpec{Type: corev1.ServiceTypeNodePort, Ports: []corev1.ServicePort{{Port: 1}}},
	}, metav1.CreateOptions{})
	if err != nil {
		return err
	}
	return services.Delete(ctx, trial.Name, metav1.DeleteOptions{})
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
