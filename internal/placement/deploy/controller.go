package deploy

import (
	"cmp"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	daemonutil "k8s.io/kubernetes/pkg/controller/daemon/util"
	deploymentutil "k8s.io/kubernetes/pkg/controller/deployment/util"
	"k8s.io/utils/ptr"

	"github.com/podfit/podfit/internal/scheduling"
)

// controller describes the item with its controller's own arithmetic. A DaemonSet's goes by its number of pods.
// The API server has validated the fields, so none of the calls fails.
func (i *Item) controller(pods int) scheduling.Controller {
	c := scheduling.Controller{Name: cmp.Or(i.Object.GetName(), i.Object.GetGenerateName())}
	if i.scalesDownReferenced() {
		return c
	}
	c.SwitchesOver = i.IsStandIn() && i.Source.Mapping().Roles != nil
	switch typed := i.Object.(type) {
	case *appsv1.Deployment:
		c.Kind, c.Recreate = "Deployment", !deploymentutil.IsRollingUpdate(typed)
		c.MaxSurge, c.MaxUnavailable = int(deploymentutil.MaxSurge(*typed)), int(deploymentutil.MaxUnavailable(*typed))
	case *appsv1.StatefulSet:
		c.Kind, c.Ordered = "StatefulSet", typed.Spec.PodManagementPolicy != appsv1.ParallelPodManagement
		if rolling := typed.Spec.UpdateStrategy.RollingUpdate; rolling != nil && rolling.MaxUnavailable != nil {
			c.MaxUnavailable, _ = intstr.GetScaledValueFromIntOrPercent(rolling.MaxUnavailable,
				int(*typed.Spec.Replicas), false)
		}
	case *appsv1.DaemonSet:
		c.Kind = "DaemonSet"
		c.MaxSurge, _ = daemonutil.SurgeCount(typed, pods)
		c.MaxUnavailable, _ = daemonutil.UnavailableCount(typed, pods)
	case *appsv1.ReplicaSet, *corev1.ReplicationController:
		c.Kind = "ReplicaSet"
	case *batchv1.Job:
		c.Kind, c.Parallelism = "Job", int(ptr.Deref(typed.Spec.Parallelism, 1))
	case *corev1.Pod:
		c.Kind = "Pod"
	}
	return c
}
