// Package deploy installs a release as Helm or Argo CD would, as far as that bears on placement, and records where its
// pods land.
package deploy

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/podfit/podfit/internal/scheduling/course"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podfit/podfit/internal/placement/lifecycle"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/podfit/podfit/internal/cluster"
	"github.com/podfit/podfit/internal/cluster/nodes"
	"github.com/podfit/podfit/internal/model/manifest"
	"github.com/podfit/podfit/internal/model/pool"
	"github.com/podfit/podfit/internal/placement/settle"
	"github.com/podfit/podfit/internal/placement/volumes"
	"github.com/podfit/podfit/internal/scheduling"
)

// Options describe an empty cluster whose nodes play the pools.
type Options struct {
	API   *cluster.API
	Pools []pool.Pool
	// Settings are those that the cluster was reset with.
	Settings cluster.Settings
	// Input is the given objects and the release, as a storage class may be in one and its volumes in the other.
	Input []*manifest.Object
	// Given is the first part of that, which outlasts an upgrade.
	Given []*manifest.Object
	// Installer is the suite's, or "". Namespace is the release's, and IsChart is set if Helm has sorted its objects.
	Installer, Namespace string
	IsChart              bool
	// Repeatable makes the run the same each time, where the cluster can. That takes a round for each pod that waits
	// for another, so it is for small cases. Course, if set, is forced on the cluster.
	Repeatable bool
	Course     course.Course
	// Operated are the kinds that a running operator serves.
	Operated []schema.GroupKind
	// IsWorkload says which objects own pods.
	IsWorkload func(*manifest.Object) bool
}

// Installation is a cluster with one release on it.
type Installation struct {
	Options
	// State is the cluster as it last settled.
	State *settle.State
	// AwaitOperator, if set, must hold too for the cluster to be settled.
	AwaitOperator settle.Condition
	// LostZone gets no new node.
	LostZone string

	watcher       *settle.Watcher
	quotasInForce []*corev1.ResourceQuota
	// planned are the pools' nodes, and realNames what the cluster calls them.
	planned     []scheduling.Node
	realNames   map[string]string
	autoscaling autoscaling

	// stepper is nil unless pods are held. hasHeldPods is set if some may be waiting for the next Settle.
	stepper     cluster.Stepper
	hasHeldPods bool
	forcing     forcing
	// stage is the present one, installStage the install's last, and stages has each pod's.
	stage, installStage int
	stages              map[types.UID]int

	provisioner *volumes.Provisioner
	installer   lifecycle.Installer
	// objects are those of the release's current revision, and release the items that are made of them.
	objects         []*manifest.Object
	release         []*Item
	live            map[scheduling.Workload][]*Item // by the object of the input that they are made of
	accounts        map[scheduling.Workload]bool    // whether each of the release's ServiceAccounts exists
	namespaces      sets.Set[string]                // those that exist whatever the release does
	roots           map[types.UID]*Item
	removed         map[types.UID]int    // how many pods the installation had had when each root was removed
	stuck           map[types.UID]string // why each pod of an abandoned hook was Pending
	unjudged        []*Item
	missingReplicas []scheduling.MissingReplicas
	notes           sets.Set[string]
	notApplied      sets.Set[string]
	// names has what records call each object, by its ID.
	names map[scheduling.Workload]scheduling.Workload
}

// Open starts to follow the cluster, until Close.
func Open(ctx context.Context, opts Options) (*Installation, error) {
	watcher, err := settle.Watch(ctx, opts.API)
	if err != nil {
		return nil, err
	}
	watcher.Profiles = opts.Settings.Profiles
	s := &Installation{
		Options: opts, watcher: watcher, realNames: map[string]string{}, roots: map[types.UID]*Item{},
		live: map[scheduling.Workload][]*Item{}, provisioner: &volumes.Provisioner{Client: opts.API.Client},
		stage: 1, stages: map[types.UID]int{}, autoscaling: autoscaling{daemons: map[types.UID]scheduling.Daemon{}},
		accounts:   map[scheduling.Workload]bool{},
		namespaces: sets.New(opts.Namespace, metav1.NamespaceDefault, metav1.NamespaceSystem),
		removed:    map[types.UID]int{}, stuck: map[types.UID]string{}, notes: sets.New[string](),
		notApplied: sets.New[string](), names: map[scheduling.Workload]scheduling.Workload{},
	}
	s.provisioner.ToCome = sync.OnceValue(s.templates)
	for _, p := range opts.Pools {
		if p.Note != "" {
			s.notes.Insert(p.Note)
		}
		for _, node := range p.Nodes() {
			s.planned = append(s.planned, scheduling.Node{Node: node, Pool: p.Name})
		}
	}
	if opts.API.HoldPods != nil && (opts.Repeatable || opts.Course != nil) {
		s.stepper = opts.API.HoldPods()
		s.force(opts.Course)
	}
	if s.State, err = watcher.View(ctx); err != nil {
		s.Close()
		return nil, err
	}
	for _, node := range settle.All[*corev1.Node](s.State) {
		s.realNames[nodes.Alias(node)] = node.Name
	}
	return s, nil
}

// Close stops following the cluster, and leaves it as it is.
func (s *Installation) Close() { s.watcher.Stop() }

// Nodes returns the pools' nodes, with those that were added so far.
func (s *Installation) Nodes() []scheduling.Node { return s.planned }

// RealName is what the cluster calls a pool's node.
func (s *Installation) RealName(alias string) string {
	if name, found := s.realNames[alias]; found {
		return name
	}
	return alias
}

// Workloads returns the release's objects that own pods.
func (s *Installation) Workloads() []*Item {
	return slices.DeleteFunc(slices.Clone(s.release), func(item *Item) bool { return !item.ownsPods })
}

// Notes say where this installation departs from a real install.
func (s *Installation) Notes() []string { return sets.List(s.notes) }

// NotApplied lists the objects that have no bearing on placement.
func (s *Installation) NotApplied() []string { return sets.List(s.notApplied) }

func (s *Installation) note(item *Item, format string, args ...any) {
	s.notes.Insert(item.String() + " " + fmt.Sprintf(format, args...))
}
