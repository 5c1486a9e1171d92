package filter

import (
	"context"
	"fmt"

	"github.com/podfit/podfit/internal/scheduling/profile"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	utilfeature "k8s.io/apiserver/pkg/util/feature"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/feature"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/interpodaffinity"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/names"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/nodeaffinity"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/nodedeclaredfeatures"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/nodename"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/nodeports"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/noderesources"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/nodeunschedulable"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/podtopologyspread"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/tainttoleration"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/volumebinding"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/volumerestrictions"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/volumezone"
	frameworkruntime "k8s.io/kubernetes/pkg/scheduler/framework/runtime"
	"k8s.io/kubernetes/pkg/scheduler/metrics"
)

type factory func(context.Context, runtime.Object, fwk.Handle, feature.Features) (fwk.Plugin, error)

// factories make the scheduler's filters. A test names the ones that are left out, and why.
var factories = map[string]factory{
	names.NodeName:             nodename.New,
	names.NodeUnschedulable:    nodeunschedulable.New,
	names.TaintToleration:      tainttoleration.New,
	names.NodeAffinity:         nodeaffinity.New,
	names.NodePorts:            nodeports.New,
	names.NodeResourcesFit:     noderesources.NewFit,
	names.VolumeRestrictions:   volumerestrictions.New,
	names.VolumeBinding:        volumebinding.New,
	names.VolumeZone:           volumezone.New,
	names.PodTopologySpread:    podtopologyspread.New,
	names.InterPodAffinity:     interpodaffinity.New,
	names.NodeDeclaredFeatures: nodedeclaredfeatures.New,
}

// Plugin is a filter of the scheduler.
type Plugin interface {
	fwk.PreFilterPlugin
	fwk.FilterPlugin
}

// newPlugins makes the filters. They are called one by one, not through the framework, which stops at the first
// rejection and would add our trials to the metrics of a real scheduler in this process.
func (f *Filters) newPlugins(ctx context.Context) ([]Plugin, error) {
	metrics.Register() // once for the process; the plugins' parallelizer needs its gauge
	settings, err := profile.Default()
	if err != nil {
		return nil, err
	}
	args := map[string]runtime.Object{}
	for _, config := range settings.PluginConfig {
		args[config.Name] = config.Args
	}
	handle, err := frameworkruntime.NewFramework(ctx, nil, nil, frameworkruntime.WithSnapshotSharedLister(f.Snapshot),
		frameworkruntime.WithInformerFactory(f.Objects.informers), frameworkruntime.WithParallelism(1))
	if err != nil {
		return nil, fmt.Errorf("making the scheduler's framework: %w", err)
	}
	build := func(name string, args runtime.Object) (Plugin, error) {
		plugin, err := factories[name](ctx, args, handle, f.Features)
		if err != nil {
			return nil, fmt.Errorf("making the %s filter: %w", name, err)
		}
		filter, ok := plugin.(Plugin)
		if !ok {
			return nil, fmt.Errorf("the %s plugin is no filter", name)
		}
		return filter, nil
	}
	var filters []Plugin
	for _, enabled := range settings.Plugins.MultiPoint.Enabled {
		if factories[enabled.Name] == nil {
			continue
		}
		filter, err := build(enabled.Name, args[enabled.Name])
		if err == nil && len(f.Profiles) > 0 {
			filter, err = f.followProfiles(filter, args[enabled.Name], build)
		}
		if err != nil {
			return nil, err
		}
		filters = append(filters, filter)
	}
	return filters, nil
}

func schedulerFeatures() feature.Features {
	features := feature.NewSchedulerFeaturesFromGates(utilfeature.DefaultFeatureGate)
	features.EnableDRAExtendedResource = false // needs a device manager, and there are no devices
	// The embedded cluster may turn this on, and a proof rests on the path that Kubernetes takes by default.
	features.EnableInterPodAffinityHostnameFastPath = false
	return features
}

// rejection is one filter's refusal.
type rejection struct {
	plugin string
	status *fwk.Status
}

// Cycle is one pod's pass through some filters.
type Cycle struct {
	pod    *corev1.Pod
	state  fwk.CycleState
	active []Plugin
	// everywhere holds the refusals that came before any node was looked at.
	everywhere []rejection
}

// PreFilter runs the pre-filters. The node names that some return only narrow what their filters decide anyway.
func PreFilter(ctx context.Context, filters []Plugin, pod *corev1.Pod, nodes []fwk.NodeInfo) (*Cycle, error) {
	c := &Cycle{pod: pod, state: framework.NewCycleState()}
	for _, f := range filters {
		_, status := f.PreFilter(ctx, c.state, pod, nodes)
		switch {
		case status.IsSkip():
		case status.IsSuccess():
			c.active = append(c.active, f)
		default:
			// The scheduler leaves a pod Pending on a pre-filter's error too, such as a selector that does not parse.
			c.everywhere = append(c.everywhere, rejection{f.Name(), status})
		}
	}
	return c, ctx.Err() // a cancelled pre-filter has counted only some nodes
}

// firstRejection is nil if the pod may go to the node.
func (c *Cycle) firstRejection(ctx context.Context, node fwk.NodeInfo) *fwk.Status {
	if len(c.everywhere) > 0 {
		return c.everywhere[0].status
	}
	for _, f := range c.active {
		if status := f.Filter(ctx, c.state, c.pod, node); !status.IsSuccess() {
			return status
		}
	}
	return nil
}

// Passes reports whether every filter admits the pod to a node.
func (c *Cycle) Passes(ctx context.Context, node fwk.NodeInfo) bool {
	return c.firstRejection(ctx, node) == nil
}

// rejections asks every filter about the node.
func (c *Cycle) rejections(ctx context.Context, node fwk.NodeInfo) []rejection {
	var found []rejection
	for _, f := range c.active {
		if status := f.Filter(ctx, c.state, c.pod, node); !status.IsSuccess() {
			found = append(found, rejection{f.Name(), status})
		}
	}
	return found
}

// without is the cycle and the node as they would be with the victims gone, worked out as preemption does it.
func (c *Cycle) without(ctx context.Context, victims []fwk.PodInfo, node fwk.NodeInfo) (*Cycle, fwk.NodeInfo, error) {
	after, emptied := *c, node.Snapshot()
	after.state = c.state.Clone()
	for _, victim := range victims {
		if err := emptied.RemovePod(quiet, victim.GetPod()); err != nil {
			return nil, nil, err
		}
		for _, f := range c.active {
			if extensions := f.PreFilterExtensions(); extensions != nil {
				if status := extensions.RemovePod(ctx, after.state, c.pod, victim, emptied); !status.IsSuccess() {
					return nil, nil, status.AsError()
				}
			}
		}
	}
	return &after, emptied, nil
}
