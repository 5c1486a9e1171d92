package settle

import (
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	podutil "k8s.io/kubernetes/pkg/api/v1/pod"
	jobutil "k8s.io/kubernetes/pkg/controller/job/util"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

func (s *State) nextForReplicaSet(set *appsv1.ReplicaSet) nextAction {
	active := s.activePods(set)
	switch {
	case set.Status.ObservedGeneration < set.Generation:
		return nextAction{step: notObserved}
	case int(set.Status.Replicas) != len(active) ||
		int(set.Status.AvailableReplicas) != count(active, podutil.IsPodReady):
		return nextAction{step: "has a stale status"} // which its Deployment acts on
	}
	return nextForCount(set, &set.Spec.Template, int(*set.Spec.Replicas), len(active))
}

func (s *State) nextForReplicationController(controller *corev1.ReplicationController) nextAction {
	return nextForCount(controller, controller.Spec.Template, int(*controller.Spec.Replicas),
		len(s.activePods(controller)))
}

func (s *State) nextForJob(job *batchv1.Job) nextAction {
	if jobutil.IsJobFinished(job) || ptr.Deref(job.Spec.Suspend, false) || *job.Spec.Parallelism == 0 {
		return nextAction{}
	}
	active := len(s.activePods(job))
	succeeded := max(int(job.Status.Succeeded), count(childrenOf[*corev1.Pod](s, job), func(pod *corev1.Pod) bool {
		return pod.Status.Phase == corev1.PodSucceeded
	}))
	wanted := int(*job.Spec.Parallelism)
	if job.Spec.Completions != nil {
		wanted = min(wanted, int(*job.Spec.Completions)-succeeded)
	} else if succeeded > 0 {
		wanted = active // a work queue is done once any pod succeeds
	}
	if wanted <= 0 {
		return nextAction{step: "is yet to be marked complete"}
	}
	return nextForCount(job, &job.Spec.Template, wanted, active)
}

func nextForCount(owner metav1.Object, template *corev1.PodTemplateSpec, wanted, active int) nextAction {
	switch {
	case active > wanted:
		return nextAction{step: "has pods to delete"}
	case active < wanted:
		return nextAction{missing: wanted - active, creates: []client.Object{podOf(owner, template)}}
	}
	return nextAction{}
}

// podOf is the pod that owner would create. Its name is fixed, so that a refusal reads the same in every run.
func podOf(owner metav1.Object, template *corev1.PodTemplateSpec) *corev1.Pod {
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			Name: owner.GetName() + "-pod", Namespace: owner.GetNamespace(),
			Labels: maps.Clone(template.Labels), Annotations: maps.Clone(template.Annotations),
		},
		Spec: *template.Spec.DeepCopy(),
	}
}

func (s *State) activePods(owner metav1.Object) []*corev1.Pod {
	return slices.DeleteFunc(childrenOf[*corev1.Pod](s, owner), podutil.IsPodTerminal)
}

func count[T any](items []T, matches func(T) bool) int {
	total := 0
	for _, item := range items {
		if matches(item) {
			total++
		}
	}
	return total
}
