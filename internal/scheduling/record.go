// Package scheduling holds the record of where pods landed. Its subpackages reason about placement with the scheduler's
// own code, and need no cluster.
package scheduling

import (
	"math"

	policyv1 "k8s.io/api/policy/v1"

	"k8s.io/apimachinery/pkg/types"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/podfit/podfit/internal/model/result"
	"github.com/podfit/podfit/internal/scheduling/profile"
)

// Record is what a cluster did with a release. Nodes go by their pools' names on every cluster.
type Record struct {
	Nodes  []Node
	Growth Growth
	// Workloads are the objects of the input that own pods, those with no pod included.
	Workloads []Workload
	// Unjudged are the workloads, given ones too, that were left out as podfit cannot place their pods.
	Unjudged []Workload
	// Pods are in creation order.
	Pods            []Pod
	MissingReplicas []MissingReplicas
	// ClusterObjects are the Namespaces, StorageClasses, volumes and claims as a fresh install finds them: a claim that
	// waits for its first consumer is unbound, and the volume made for it is absent.
	ClusterObjects []runtime.Object
	Budgets        []*policyv1.PodDisruptionBudget
	Quotas         []*corev1.ResourceQuota
	// Profiles are the scheduler's.
	Profiles profile.Set
	// Preempted is set if the scheduler has preempted any pod.
	Preempted bool
	// Readiness is, in the record of a scenario, each change in the number of Ready pods since it began.
	Readiness []ReadyChange
	// UninstalledAt is the stage of the first post-delete hook, or 0.
	UninstalledAt int
}

// ReadyChange is a workload gaining or losing a Ready pod.
type ReadyChange struct {
	Workload Workload
	Delta    int
}

// Node is a worker and its pool.
type Node struct {
	*corev1.Node
	Pool string
	// Added nodes came from the autoscaler, and those ForGiven before the release.
	Added, ForGiven bool
}

// Workload is an object of the input that owns pods, at any remove.
type Workload struct {
	Kind      string
	Namespace string
	Name      string
	// SharesName is set where only the namespace tells it from another.
	SharesName bool
}

func (w Workload) String() string {
	if w.SharesName {
		return w.Namespace + "/" + w.Kind + "/" + w.Name
	}
	return w.Kind + "/" + w.Name
}

// ID is the same in every record, whatever shares the workload's name there.
func (w Workload) ID() Workload {
	w.SharesName = false
	return w
}

// ScenarioStage is the first stage of a scenario. No install has as many.
const ScenarioStage = 1 << 20

// Controller is the object that makes a pod, as far as it decides when pods come and go.
type Controller struct {
	// Kind is a built-in one. It is "Pod" for a pod that has no controller, and "" for an operator's.
	Kind, Name string
	// MaxSurge and MaxUnavailable are numbers of pods, as the controller works them out.
	MaxSurge, MaxUnavailable int
	Recreate, Ordered        bool
	Parallelism              int
	// SwitchesOver is set if an operator moves the primary's role off a cordoned node.
	SwitchesOver bool
}

// Forever is the Until of a pod that has not ended.
const Forever = math.MaxInt

// Pod is a pod as the API server last showed it. An empty Spec.NodeName is Pending.
type Pod struct {
	*corev1.Pod
	Workload   Workload
	Controller Controller
	// Stage counts the waits of the installer before the pod was created: for each hook, the release, each sync wave.
	Stage int
	// Given pods were there before the release. They take room, and stay where they are.
	Given bool
	// Pinned pods were created with a nodeName, so the scheduler had no choice to make.
	Pinned bool
	// An install goes in waves: each hook, the release, each round of a Job. A pod is created in wave From and holds
	// its node through wave Until.
	From, Until int
	Ready       bool
	// Uninstalled pods ended only because the release was deleted, for the sake of its post-delete hooks.
	Uninstalled bool
	// Reason says, pool by pool, why a Pending pod has no node, or why a bound one does not run.
	Reason string
	// SingleNodeClaims are its PersistentVolumeClaims whose volumes attach to one node at a time.
	SingleNodeClaims []types.NamespacedName
}

// Lasts reports whether the pod is there for as long as the release is.
func (p Pod) Lasts() bool { return p.Until == Forever || p.Uninstalled }

// MissingReplicas counts the pods that a workload asks for and that were never created.
type MissingReplicas struct {
	Workload Workload
	Count    int
	Reason   string
}

// Report is the pod as a report shows it.
func (p Pod) Report(pool string) result.Pod {
	return result.Pod{
		Name: p.Name, Namespace: p.Namespace, Workload: p.Workload.String(), Node: p.Spec.NodeName, Pool: pool,
		Finished: p.Status.Phase == corev1.PodSucceeded, Reason: p.Reason,
	}
}

// Overlaps reports whether the two pods exist at the same time.
func (p Pod) Overlaps(other Pod) bool { return p.From <= other.Until && other.From <= p.Until }
