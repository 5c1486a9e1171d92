package settle

import (
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	deploymentutil "k8s.io/kubernetes/pkg/controller/deployment/util"
)

// deploymentOutlook follows the deployment controller's rolling.go. The ReplicaSets have outlooks of their own.
func (s *State) deploymentOutlook(deployment *appsv1.Deployment) outlook {
	if deployment.Status.ObservedGeneration < deployment.Generation {
		return outlook{step: notObserved}
	}
	if deployment.Spec.Paused {
		return outlook{}
	}
	all := childrenOf[*appsv1.ReplicaSet](s, deployment)
	current := deploymentutil.FindNewReplicaSet(deployment, all)
	if current == nil {
		return outlook{step: "has no ReplicaSet for its template yet"}
	}
	old, _ := deploymentutil.FindOldReplicaSets(deployment, all)
	// Only a rolling update makes one ReplicaSet wait for another, and never in this case.
	if len(old) == 0 && *current.Spec.Replicas == *deployment.Spec.Replicas {
		return outlook{}
	}
	if len(old) == 0 || !deploymentutil.IsRollingUpdate(deployment) || canScaleUp(deployment, all, current) || canScaleDown(deployment, all, old, current) {
		return outlook{step: "has a ReplicaSet to scale"}
	}
	return outlook{}
}

func canScaleUp(deployment *appsv1.Deployment, all []*appsv1.ReplicaSet, current *appsv1.ReplicaSet) bool {
	wanted, err := deploymentutil.NewRSNewReplicas(deployment, all, current)
	return err == nil && wanted != *current.Spec.Replicas
}

func canScaleDown(deployment *appsv1.Deployment, all, old []*appsv1.ReplicaSet, current *appsv1.ReplicaSet) bool {
	minAvailable := *deployment.Spec.Replicas - deploymentutil.MaxUnavailable(*deployment)
	starting := *current.Spec.Replicas - current.Status.AvailableReplicas
	if deploymentutil.GetReplicaCountForReplicaSets(all)-minAvailable-starting <= 0 {
		return false
	}
	hasUnavailablePods := func(set *appsv1.ReplicaSet) bool { return set.Status.AvailableReplicas < *set.Spec.Replicas }
	return slices.ContainsFunc(old, hasUnavailablePods) || deploymentutil.GetAvailableReplicaCountForReplicaSets(all) > minAvailable
}

// deploymentBacklog counts the replicas that are not both updated and Ready.
func (s *State) deploymentBacklog(deployment *appsv1.Deployment) int {
	current := deploymentutil.FindNewReplicaSet(deployment, childrenOf[*appsv1.ReplicaSet](s, deployment))
	if current == nil {
		return int(*deployment.Spec.Replicas)
	}
	return int(*deployment.Spec.Replicas - current.Status.AvailableReplicas)
}
