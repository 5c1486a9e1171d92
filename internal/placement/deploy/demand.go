package deploy

import (
	batchv1 "k8s.io/api/batch/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/podfit/podfit/internal/model/manifest"
)

// Demand is how many pods a workload asks for. A DaemonSet counts as one, as the nodes have their own limit.
type Demand struct {
	Replicas, Shards int64
	// Scales is set if a scenario can change Replicas.
	Scales bool
}

// Pods counts a shard with no replica as one, since it is a workload all the same.
func (d Demand) Pods() int64 { return max(d.Replicas, 1) * d.Shards }

// DemandOf works out a workload's demand with no cluster. all are the objects of the case.
func DemandOf(workload *manifest.Object, all []*manifest.Object) Demand {
	workload, err := workload.Resolved(all)
	if err != nil || isOwnedWithin(workload, all) {
		return Demand{}
	}
	scaler := autoscalerOf(workload, all)
	object := workload.Typed
	if count, scales := workload.Scale(); scales && scaler != nil {
		workload, scaler = workload.WithScale(scaler.bound(count)), nil
	}
	if standIn, isMapped := workload.StandIn(); isMapped {
		object = standIn
	}
	demand := Demand{Replicas: 1, Shards: int64(workload.Shards())}
	switch typed := object.(type) {
	case *batchv1.Job:
		demand.Replicas = podsOfJob(&typed.Spec)
	case *batchv1.CronJob:
		demand.Replicas = podsOfJob(&typed.Spec.JobTemplate.Spec)
	case client.Object:
		if _, replicas := podSpecOf(typed); replicas != nil {
			demand.Replicas, demand.Scales = int64(*replicas), true
			if scaler != nil {
				demand.Replicas = int64(scaler.bound(*replicas))
			}
		}
	}
	return demand
}

// podsOfJob counts those of every round that is played, as finished pods stay.
func podsOfJob(job *batchv1.JobSpec) int64 {
	parallelism := int64(ptr.Deref(job.Parallelism, 1))
	switch {
	case job.Completions == nil:
		return parallelism
	case job.SuccessPolicy != nil || job.MaxFailedIndexes != nil:
		return int64(*job.Completions)
	}
	return min(int64(*job.Completions), maxJobRounds*parallelism)
}
