package operator

import (
	"context"
	"fmt"
	"math"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	podutil "k8s.io/kubernetes/pkg/api/v1/pod"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/podfit/podfit/internal/model/manifest"
	"github.com/podfit/podfit/internal/model/result"
	"github.com/podfit/podfit/internal/placement/deploy"
	"github.com/podfit/podfit/internal/placement/settle"
)

const (
	// CheckPropagated is the check that a resource's scheduling fields arrive in its pods.
	CheckPropagated = "propagated"
	// editPatience is how long an operator has to act on an edit. Only its status.observedGeneration can tell sooner
	// that it never will.
	editPatience = 10 * time.Second
)

// Follower knows when an operator has done what the resources of an installation ask for.
type Follower struct {
	operator     *Operator
	installation *deploy.Installation
	requests     map[types.UID]*request
}

// request is one version of a resource.
type request struct {
	item     *deploy.Item
	since    time.Time
	pods     int
	fields   []field
	previous *request
}

// Follow makes an installation wait for the operator whenever it settles.
func Follow(operator *Operator, installation *deploy.Installation) *Follower {
	f := &Follower{operator: operator, installation: installation, requests: map[types.UID]*request{}}
	installation.AwaitOperator = f.isDone
	return f
}

// AsksForPods reports whether a custom resource is a workload, with or without a mapping.
func AsksForPods(resource *manifest.Object) bool {
	return resource.IsWorkload() || PodsAskedFor(resource) > 0
}

// PodsAskedFor is how many pods an operator is to make for a resource, at the least.
func PodsAskedFor(resource *manifest.Object) int {
	if standIn, isMapped := resource.StandIn(); isMapped {
		switch typed := standIn.(type) {
		case *appsv1.StatefulSet:
			return int(*typed.Spec.Replicas) * int(resource.Shards())
		case *appsv1.Deployment:
			return int(*typed.Spec.Replicas) * int(resource.Shards())
		}
		return 1
	}
	for _, key := range []string{"replicas", "size", "instances"} {
		if count, found, _ := unstructured.NestedNumberAsFloat64(resource.Object, "spec", key); found {
			return int(min(count, math.MaxInt32))
		}
	}
	return min(len(fieldsOf(resource.Object)), 1)
}

func (f *Follower) current() []*request {
	var requests []*request
	for _, item := range f.installation.Workloads() {
		if !item.Operated || item.UID == "" {
			continue
		}
		if known := f.requests[item.UID]; known == nil || known.item != item {
			f.requests[item.UID] = &request{
				item: item, since: time.Now(), pods: PodsAskedFor(item.Source), fields: fieldsOf(item.Source.Object),
				previous: known,
			}
		}
		requests = append(requests, f.requests[item.UID])
	}
	return requests
}

func (f *Follower) isDone(ctx context.Context, state *settle.State) (string, error) {
	if err := f.operator.EarlyExit(); err != nil {
		return "", err
	}
	for _, r := range f.current() {
		made, stuck := r.podsMade(state)
		if made < r.pods && !stuck {
			return fmt.Sprintf("the operator has made %d of the %d pods of %s", made, r.pods, r.item), nil
		}
		if r.previous == nil || time.Since(r.since) > editPatience {
			continue
		}
		observed, reports, err := f.hasObserved(ctx, r.item)
		unfinished := len(r.lost(state)) > 0 || r.pods < r.previous.pods && made > r.pods
		if err != nil || !observed && (reports || unfinished) {
			return "the operator has not acted on the edit of " + r.item.String(), err
		}
	}
	return "", nil
}

// podsMade also reports whether one cannot be placed, which an operator that adds members in turn never gets past.
func (r *request) podsMade(state *settle.State) (made int, stuck bool) {
	for _, pod := range settle.Under[*corev1.Pod](state, r.item.UID) {
		if !podutil.IsPodTerminal(pod) {
			made++
			stuck = stuck || !podutil.IsPodReady(pod)
		}
	}
	for _, missing := range state.Missing {
		stuck = stuck || missing.Root == r.item.UID
	}
	return made, stuck
}

// hasObserved reads the resource's observedGeneration, in its status or in a condition, if it reports one.
func (f *Follower) hasObserved(ctx context.Context, item *deploy.Item) (observed, reports bool, err error) {
	live := &unstructured.Unstructured{}
	live.SetGroupVersionKind(item.Source.GroupVersionKind())
	if err := f.installation.API.Client.Get(ctx, client.ObjectKeyFromObject(item.Object), live); err != nil {
		return false, false, fmt.Errorf("reading %s: %w", item, err)
	}
	conditions, _, _ := unstructured.NestedSlice(live.Object, "status", "conditions")
	for _, holder := range append(conditions, live.Object["status"]) {
		table, _ := holder.(map[string]any)
		if generation, found := table["observedGeneration"].(int64); found {
			observed, reports = observed || generation >= live.GetGeneration(), true
		}
	}
	return observed, reports, nil
}

// lost judges a workload by its template, as a blocked rollout is not the operator's fault.
func (r *request) lost(state *settle.State) []string {
	var specs []*corev1.PodSpec
	for _, object := range settle.Under[client.Object](state, r.item.UID) {
		switch typed := object.(type) {
		case *appsv1.Deployment:
			specs = append(specs, &typed.Spec.Template.Spec)
		case *appsv1.StatefulSet:
			specs = append(specs, &typed.Spec.Template.Spec)
		case *appsv1.DaemonSet:
			specs = append(specs, &typed.Spec.Template.Spec)
		case *corev1.Pod:
			owner := metav1.GetControllerOfNoCopy(typed)
			fromTemplate := owner != nil && owner.APIVersion == appsv1.SchemeGroupVersion.String()
			if !fromTemplate && (r.previous == nil || !podutil.IsPodTerminal(typed)) {
				specs = append(specs, &typed.Spec)
			}
		}
	}
	if r.previous == nil {
		return lost(r.fields, nil, specs)
	}
	return lost(r.fields, r.previous.fields, specs)
}

// Failures returns one for each resource whose scheduling fields are not those of its pods.
func (f *Follower) Failures() []result.Failure {
	var failures []result.Failure
	for _, r := range f.current() {
		if faults := r.lost(f.installation.State); len(faults) > 0 {
			failures = append(failures, result.Failure{
				Check: CheckPropagated, Workload: r.item.String(),
				Message: r.item.String() + ": " + strings.Join(faults, "; "),
				Fix: "Have the operator copy the field to the pods, also when the resource is edited, " +
					"and keep the field in the CRD's schema.",
			})
		}
	}
	return failures
}
