package feasible

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	utilfeature "k8s.io/apiserver/pkg/util/feature"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/apis/config/latest"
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

// filterFactories are the default profile's filters, in its order. Two are absent: NodeVolumeLimits, since no node
// here has a CSI driver, and DynamicResources, since none has a device.
var filterFactories = []struct {
	name string
	make func(context.Context, runtime.Object, fwk.Handle, feature.Features) (fwk.Plugin, error)
}{
	{names.NodeName, nodename.New},
	{names.NodeUnschedulable, nodeunschedulable.New},
	{names.TaintToleration, tainttoleration.New},
	{names.NodeAffinity, nodeaffinity.New},
	{names.NodePorts, nodeports.New},
	{names.NodeResourcesFit, noderesources.NewFit},
	{names.VolumeRestrictions, volumerestrictions.New},
	{names.VolumeBinding, volumebinding.New},
	{names.VolumeZone, volumezone.New},
	{names.PodTopologySpread, podtopologyspread.New},
	{names.InterPodAffinity, interpodaffinity.New},
	{names.NodeDeclaredFeatures, nodedeclaredfeatures.New},
}

type filter interface {
	fwk.PreFilterPlugin
	fwk.FilterPlugin
}

// newPlugins makes the filters. They are called one by one, not through the framework, which stops at the first
// rejection and would add our trials to the metrics of a real scheduler in this process.
func newPlugins(ctx context.Context, b *board, s *surroundings, features feature.Features) ([]filter, error) {
	metrics.Register() // once for the process; the plugins' parallelizer needs its gauge
	defaults, err := latest.Default()
	if err != nil {
		return nil, fmt.Errorf("reading the scheduler's defaults: %w", err)
	}
	args := map[string]runtime.Object{}
	for _, config := range defaults.Profiles[0].PluginConfig {
		args[config.Name] = config.Args
	}
	handle, err := frameworkruntime.NewFramework(ctx, nil, nil, frameworkruntime.WithSnapshotSharedLister(b),
		frameworkruntime.WithInformerFactory(s.informers), frameworkruntime.WithParallelism(1))
	if err != nil {
		return nil, fmt.Errorf("making the scheduler's framework: %w", err)
	}
	var filters []filter
	for _, factory := range filterFactories {
		plugin, err := factory.make(ctx, args[factory.name], handle, features)
		if err != nil {
			return nil, fmt.Errorf("making the %s filter: %w", factory.name, err)
		}
		f, ok := plugin.(filter)
		if !ok {
			return nil, fmt.Errorf("the %s plugin is no filter", factory.name)
		}
		filters = append(filters, f)
	}
	return filters, nil
}

func schedulerFeatures() feature.Features {
	features := feature.NewSchedulerFeaturesFromGates(utilfeature.DefaultFeatureGate)
	features.EnableDRAExtendedResource = false // needs a device manager, and there are no devices
	return features
}

// rejection is one filter's refusal.
type rejection struct {
	plugin string
	status *fwk.Status
}

// cycle is one pod's pass through some filters.
type cycle struct {
	pod    *corev1.Pod
	state  fwk.CycleState
	active []filter
	// everywhere holds the refusals that came before any node was looked at.
	everywhere []rejection
}

// begin runs the pre-filters. The node names that some return only narrow what their filters decide anyway.
func begin(ctx context.Context, filters []filter, pod *corev1.Pod, nodes []fwk.NodeInfo) (*cycle, error) {
	c := &cycle{pod: pod, state: framework.NewCycleState()}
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
func (c *cycle) firstRejection(ctx context.Context, node fwk.NodeInfo) *fwk.Status {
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

func (c *cycle) passes(ctx context.Context, node fwk.NodeInfo) bool {
	return c.firstRejection(ctx, node) == nil
}

// rejections asks every filter about the node.
func (c *cycle) rejections(ctx context.Context, node fwk.NodeInfo) []rejection {
	var found []rejection
	for _, f := range c.active {
		if status := f.Filter(ctx, c.state, c.pod, node); !status.IsSuccess() {
			found = append(found, rejection{f.Name(), status})
		}
	}
	return found
}

// without is the cycle and the node as they would be with the victims gone, worked out as preemption does it.
func (c *cycle) without(ctx context.Context, victims []fwk.PodInfo, node fwk.NodeInfo) (*cycle, fwk.NodeInfo, error) {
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
