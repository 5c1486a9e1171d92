package deploy

import (
	"cmp"
	"context"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/podfit/podfit/internal/placement/settle"
	"github.com/podfit/podfit/internal/scheduling"
	"github.com/podfit/podfit/internal/scheduling/course"
	"github.com/podfit/podfit/internal/scheduling/filter"
	"github.com/podfit/podfit/internal/scheduling/storage"
)

// forcing is how far an installation has followed its course.
type forcing struct {
	left course.Course
	// deleting is the pod of the first step, once its controller has been let delete it.
	deleting types.UID
	// protected are the pods that no controller may delete before the course says so.
	protected []*corev1.Pod
	// revisions are the pod-template-hashes from before the scenario.
	revisions sets.Set[string]
	diverged  bool
}

// force has the installation take a course.
func (s *Installation) force(steps course.Course) {
	s.provisioner.Domains = map[string]string{}
	for _, step := range steps {
		switch {
		case step.Action == course.Provision:
			s.provisioner.Domains[step.Claim] = step.Where
		case step.Action != course.Bind || !step.Pod.Pinned:
			s.forcing.left = append(s.forcing.left, step)
		}
	}
}

// Followed reports whether every step of the course has happened.
func (s *Installation) Followed() bool { return !s.forcing.diverged && len(s.forcing.left) == 0 }

// Reach tells the course that the scenario has come to one of its points.
func (s *Installation) Reach(point course.Action, where string) {
	left := s.forcing.left
	at := slices.IndexFunc(left, func(step course.Step) bool { return !step.IsChoice() })
	if at >= 0 && left[at].Action == point && left[at].Where == where {
		s.forcing.left, s.forcing.diverged = left[at+1:], s.forcing.diverged || at > 0
	}
}

// DrainOrder returns the nodes that the course drains, in order.
func (s *Installation) DrainOrder() []string {
	var order []string
	for _, step := range s.forcing.left {
		if step.Action == course.Cordon {
			order = append(order, step.Where)
		}
	}
	return order
}

// protectPods is called as a scenario begins.
func (s *Installation) protectPods() {
	s.forcing.revisions = sets.New[string]()
	for _, pod := range settle.Owned[*corev1.Pod](s.State) {
		s.forcing.revisions.Insert(pod.Labels[appsv1.DefaultDeploymentUniqueLabelKey])
		if slices.ContainsFunc(s.forcing.left, func(step course.Step) bool {
			return step.Action == course.Delete && s.isOfController(s.State, pod, step)
		}) {
			s.forcing.protected = append(s.forcing.protected, pod)
			s.stepper.Protect(pod, true)
		}
	}
}

// followCourse takes the next steps if the cluster is ready for them. Otherwise it leaves the cluster to settle.
func (s *Installation) followCourse(ctx context.Context, state *settle.State) (string, error) {
	f, taken := &s.forcing, sets.New[types.UID]()
	defer func() {
		if !slices.ContainsFunc(f.left, func(step course.Step) bool { return step.Action == course.Delete }) {
			for _, pod := range f.protected {
				s.stepper.Protect(pod, false)
			}
			f.protected = nil
		}
	}()
	pods := settle.Owned[*corev1.Pod](state)
	if f.deleting != "" {
		if slices.ContainsFunc(pods, func(pod *corev1.Pod) bool { return pod.UID == f.deleting }) {
			return "", nil
		}
		f.deleting, f.left = "", f.left[1:]
	}
	const going = "the course goes on"
	for len(f.left) > 0 && f.left[0].IsChoice() && (len(taken) == 0 || f.left[0].Action == course.Bind) {
		step := f.left[0]
		if step.Action == course.Grow {
			if s.stage < step.Stage {
				break
			}
			f.left = f.left[1:]
			return going, s.addNode(ctx, step.Node, false)
		}
		pod := s.podFor(state, step, slices.DeleteFunc(slices.Clone(pods), func(pod *corev1.Pod) bool {
			return taken.Has(pod.UID)
		}))
		if pod == nil {
			break
		}
		if step.Action != course.Bind {
			if len(taken) > 0 {
				break
			}
			acted, err := s.takeStep(ctx, state, step, pod)
			return map[bool]string{true: going}[acted], err
		}
		if len(taken) == 0 {
			s.stepper.AwaitCache(ctx, len(state.Running()))
		}
		if !s.stepper.Schedule(ctx, pod, step.Where) {
			if len(taken) > 0 {
				break
			}
			fits, err := state.FitsOn(ctx, pod, step.Where) // then the scheduler's cache is behind
			return map[bool]string{true: "pod " + pod.Name + " waits for the scheduler"}[fits], err
		}
		taken.Insert(pod.UID)
		if f.left = f.left[1:]; len(step.Pod.SingleNodeClaims) > 0 { // it must have its disk before the next pod comes
			break
		}
	}
	return map[bool]string{true: going}[len(taken) > 0], nil
}

func (s *Installation) takeStep(
	ctx context.Context, state *settle.State, step course.Step, pod *corev1.Pod,
) (acted bool, err error) {
	switch {
	case step.Action == course.Finish:
		acted, err = true, s.finish(ctx, pod)
	case step.Action == course.Evict:
		acted, err = s.Evict(ctx, pod)
	case step.Pod.Controller.Kind == "DaemonSet": // its controller picks among the nodes at random
		if sets := settle.Under[*appsv1.DaemonSet](state, state.Root(pod)); len(sets) > 0 &&
			sets[0].Status.ObservedGeneration > 1 {
			s.stepper.Protect(pod, false)
			acted, err = true, s.delete(ctx, pod.DeepCopy(), pod.UID)
		}
	default:
		// The course has chosen among pods that the controller ranks alike, so the cost only breaks that tie.
		s.stepper.Protect(pod, false)
		s.forcing.deleting = pod.UID
		first := client.RawPatch(types.MergePatchType,
			[]byte(`{"metadata":{"annotations":{"`+corev1.PodDeletionCost+`":"-2147483647"}}}`))
		return true, client.IgnoreNotFound(s.API.Client.Patch(ctx, pod.DeepCopy(), first))
	}
	if acted {
		s.forcing.left = s.forcing.left[1:]
	}
	return acted, err
}

// podFor returns a pod that can take a step now, or nil.
func (s *Installation) podFor(state *settle.State, step course.Step, pods []*corev1.Pod) *corev1.Pod {
	kind := step.Pod.Controller.Kind
	pods = slices.DeleteFunc(pods, func(pod *corev1.Pod) bool {
		isUpdated := s.forcing.revisions != nil &&
			!s.forcing.revisions.Has(pod.Labels[appsv1.DefaultDeploymentUniqueLabelKey])
		switch {
		case !s.isOfController(state, pod, step), pod.Status.Phase == corev1.PodSucceeded,
			kind == "StatefulSet" && pod.Name != step.Pod.Name,
			kind == "Deployment" && isUpdated != step.Updated,
			!step.Pod.Lasts() && s.stage != step.Pod.Stage && (kind == "Job" || kind == "Pod"):
			return true
		case step.Action == course.Bind:
			return pod.Spec.NodeName != "" || cmp.Or(filter.SoleNode(pod), step.Where) != step.Where
		}
		return pod.Spec.NodeName != step.Where || step.Action == course.Delete &&
			!slices.ContainsFunc(s.forcing.protected, func(old *corev1.Pod) bool { return old.UID == pod.UID })
	})
	if len(pods) == 0 {
		return nil
	}
	return pods[max(slices.IndexFunc(pods, func(pod *corev1.Pod) bool { return pod.Name == step.Pod.Name }), 0)]
}

func (s *Installation) isOfController(state *settle.State, pod *corev1.Pod, step course.Step) bool {
	item := s.roots[state.Root(pod)]
	return item.ID() == step.Pod.Workload.ID() && item.controller(0).Name == step.Pod.Controller.Name
}

// releasePods lets the scheduler have the pods that are held, in an order that is the same in every run.
func (s *Installation) releasePods(ctx context.Context, state *settle.State) (string, error) {
	pods, err := state.Schedulable(ctx)
	if len(pods) == 0 {
		return "", err
	}
	place := map[*Item]int{}
	for i, item := range s.release {
		place[item] = i + 1
	}
	slices.SortFunc(pods, func(a, b *corev1.Pod) int {
		return cmp.Or(scheduling.ByPriority(a, b),
			place[s.roots[state.Root(a)]]-place[s.roots[state.Root(b)]], cmp.Compare(a.Namespace, b.Namespace),
			cmp.Compare(a.Name, b.Name))
	})
	s.stepper.AwaitCache(ctx, len(state.Running()))
	claims, binding := settle.Named[*corev1.PersistentVolumeClaim](state), sets.New[types.NamespacedName]()
	for _, pod := range pods {
		unbound := slices.DeleteFunc(storage.ClaimNames(pod), func(name types.NamespacedName) bool {
			return claims[name] == nil || claims[name].Spec.VolumeName != ""
		})
		if binding.HasAny(unbound...) { // two pods would race to bind one claim
			break
		}
		binding.Insert(unbound...)
		s.stepper.Schedule(ctx, pod, "")
	}
	return "pod " + pods[0].Name + " waits for the scheduler", nil
}
