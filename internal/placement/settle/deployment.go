package settle

import (
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	deploymentutil "k8s.io/kubernetes/pkg/controller/deployment/util"
)

// nextForDeployment follows the deployment controller's rolling.go. The ReplicaSets have next actions of their own.
func (s *State) nextForDeployment(deployment *appsv1.Deployment) nextAction {
	if deployment.Status.ObservedGeneration < deployment.Generation {
		return nextAction{step: notObserved}
	}
	if deployment.Spec.Paused {
		return nextAction{}
	}
	all := childrenOf[*appsv1.ReplicaSet](s, deployment)
	current := deploymentutil.FindNewReplicaSet(deployment, all)
	if current == nil {
		return nextAction{step: "has no ReplicaSet for its template yet"}
	}
	old, _ := deploymentutil.FindOldReplicaSets(deployment, all)
	// Only a rolling update makes one ReplicaSet wait for another, and never in this case.
	if len(old) == 0 && *current.Spec.Replicas == *deployment.Spec.Replicas {
		return nextAction{}
	}
	if len(old) == 0 || !deploymentutil.IsRollingUpdate(deployment) || canScaleUp(deployment, all, current) ||
		canScaleDown(deployment, all, old, current) {
		return nextAction{step: "has a ReplicaSet to scale"}
	}
	return nextAction{}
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
	return slices.ContainsFunc(old, hasUnavailablePods) ||
		deploymentutil.GetAvailableReplicaCountForReplicaSets(all) > minAvailable
}

// unavailableOf counts the replicas that are not both updated and Ready.
func (s *State) unavailableOf(deployment *appsv1.Deployment) int {
	current := deploymentutil.FindNewReplicaSet(deployment, childrenOf[*appsv1.ReplicaSet](s, deployment))
	if current == nil {
		return int(*deployment.Spec.Replicas)
	}
	return int(*deployment.Spec.Replicas - current.Status.AvailableReplicas)
}
