// Package settle decides when a cluster has finished reacting. Settled is a predicate on a consistent view of the
// cluster, never a quiet period: no controller has a step left, and each pod is Ready, finished, or has no node to go
// to.
package settle

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/go-logr/logr"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/tools/cache"
	"k8s.io/component-helpers/storage/volume"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/podfit/podfit/internal/cluster"
	"github.com/podfit/podfit/internal/scheduling/profile"
)

var watched = []schema.GroupVersionResource{
	corev1.SchemeGroupVersion.WithResource("namespaces"),
	corev1.SchemeGroupVersion.WithResource("nodes"),
	corev1.SchemeGroupVersion.WithResource("pods"),
	corev1.SchemeGroupVersion.WithResource("persistentvolumeclaims"),
	corev1.SchemeGroupVersion.WithResource("persistentvolumes"),
	corev1.SchemeGroupVersion.WithResource("replicationcontrollers"),
	corev1.SchemeGroupVersion.WithResource("resourcequotas"),
	appsv1.SchemeGroupVersion.WithResource("daemonsets"),
	appsv1.SchemeGroupVersion.WithResource("deployments"),
	appsv1.SchemeGroupVersion.WithResource("replicasets"),
	appsv1.SchemeGroupVersion.WithResource("statefulsets"),
	batchv1.SchemeGroupVersion.WithResource("jobs"),
	policyv1.SchemeGroupVersion.WithResource("poddisruptionbudgets"),
	storagev1.SchemeGroupVersion.WithResource("storageclasses"),
}

// Watcher follows a cluster. Its methods are for one goroutine.
type Watcher struct {
	// Held is nil while the scheduler runs freely.
	Held *Held
	// Profiles are the scheduler's.
	Profiles profile.Set

	api      *cluster.API
	caches   cluster.Caches
	owners   *ownerGraph
	atRest   *State // the last in which no controller had a step
	stop     context.CancelFunc
	mu       sync.Mutex
	objects  map[types.UID]client.Object
	history  history
	ownersOf map[types.UID][]metav1.OwnerReference // of deleted objects too

	changed chan struct{}
	// claimWaits ends the pause between two views, as the cluster cannot go on until a reaction makes the volume.
	claimWaits chan struct{}
}

// Watch starts to follow a cluster, until Stop.
func Watch(ctx context.Context, api *cluster.API) (*Watcher, error) {
	ctx, stop := context.WithCancel(ctx)
	w := &Watcher{
		api: api, stop: stop, owners: newOwnerGraph(api.Client),
		changed: make(chan struct{}, 1), claimWaits: make(chan struct{}, 1),
		objects: map[types.UID]client.Object{}, ownersOf: map[types.UID][]metav1.OwnerReference{},
	}
	if err := w.start(ctx); err != nil {
		stop()
		return nil, fmt.Errorf("watching the cluster: %w", err)
	}
	return w, nil
}

// start shares the controllers' informers where it can. That spares a watch for each kind, and a step that follows a
// current view then finds their caches current too.
func (w *Watcher) start(ctx context.Context) error {
	own := ownCaches{informers.NewSharedInformerFactory(w.api.Clientset, 0), w.api.Metadata}
	w.caches = cmp.Or[cluster.Caches](w.api.Caches, own)
	var handlers []cache.DoneChecker
	for _, resource := range watched {
		informer, err := w.caches.Informer(resource)
		if err != nil {
			return err
		}
		handler, err := informer.AddEventHandler(cache.ResourceEventHandlerFuncs{
			AddFunc:    func(object any) { w.see(object, false) },
			UpdateFunc: w.seeUpdate,
			DeleteFunc: func(object any) { w.see(object, true) },
		})
		if err != nil {
			return err
		}
		// it fails only for another informer's handler
		context.AfterFunc(ctx, func() { _ = informer.RemoveEventHandler(handler) })
		handlers = append(handlers, handler.HasSyncedChecker())
	}
	own.StartWithContext(logr.NewContext(ctx, logr.Discard())) // a watch that is stopped may warn on stderr
	ctx, cancel := context.WithTimeout(ctx, StallTimeout)
	defer cancel()
	if !cache.WaitFor(ctx, "", handlers...) {
		return context.Cause(ctx)
	}
	return nil
}

// Stop ends the watch.
func (w *Watcher) Stop() { w.stop() }

// Own puts an object, and all that it owns at any remove, under the predicate.
func (w *Watcher) Own(uid types.UID) { w.owners.own(uid) }

// seeUpdate allows for a relist, which shows an object that was replaced as an update of the old one.
func (w *Watcher) seeUpdate(before, after any) {
	old, _ := before.(client.Object)
	if current, _ := after.(client.Object); old.GetUID() != current.GetUID() {
		w.see(before, true)
	}
	w.see(after, false)
}

func (w *Watcher) see(event any, deleted bool) {
	if tombstone, missed := event.(cache.DeletedFinalStateUnknown); missed {
		event = tombstone.Obj
	}
	object, isObject := event.(client.Object)
	if !isObject {
		return
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if deleted {
		delete(w.objects, object.GetUID())
	} else {
		w.objects[object.GetUID()] = object
	}
	if owners, known := w.ownersOf[object.GetUID()]; !known || len(owners) == 0 {
		w.ownersOf[object.GetUID()] = object.GetOwnerReferences()
	}
	if pod, isPod := object.(*corev1.Pod); isPod {
		w.history.see(pod, deleted)
	}
	signal(w.changed)
	claim, isClaim := object.(*corev1.PersistentVolumeClaim)
	if isClaim && claim.Spec.VolumeName == "" && claim.Annotations[volume.AnnStorageProvisioner] != "" {
		signal(w.claimWaits)
	}
}

func signal(channel chan struct{}) {
	select {
	case channel <- struct{}{}:
	default:
	}
}

// View is what the watches have shown so far. Its kinds may be of different moments, and it need not be settled.
func (w *Watcher) View(ctx context.Context) (*State, error) {
	w.mu.Lock()
	objects, observed, owners := maps.Clone(w.objects), slices.Clone(w.history.observed), maps.Clone(w.ownersOf)
	readiness := slices.Clip(w.history.readiness)
	w.mu.Unlock()

	roots, err := w.owners.resolve(ctx, objects, owners)
	if err != nil {
		return nil, err
	}
	state := newState(objects, observed, roots)
	state.profiles = w.Profiles
	if state.Readiness = readiness; w.Held != nil {
		state.isReleased = w.Held.IsReleased
	}
	return state, nil
}
