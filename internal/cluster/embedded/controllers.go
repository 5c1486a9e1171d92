package embedded

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery/cached/memory"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/informers"
	coreinformers "k8s.io/client-go/informers/core/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/restmapper"
	"k8s.io/client-go/scale"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/flowcontrol"
	"k8s.io/kubernetes/pkg/controller/daemon"
	"k8s.io/kubernetes/pkg/controller/deployment"
	"k8s.io/kubernetes/pkg/controller/disruption"
	"k8s.io/kubernetes/pkg/controller/job"
	"k8s.io/kubernetes/pkg/controller/replicaset"
	"k8s.io/kubernetes/pkg/controller/replication"
	"k8s.io/kubernetes/pkg/controller/statefulset"
	"k8s.io/kubernetes/pkg/controller/tainteviction"
	"k8s.io/kubernetes/pkg/controller/volume/ephemeral"
	"k8s.io/kubernetes/pkg/controller/volume/persistentvolume"
	"k8s.io/kubernetes/pkg/scheduler"

	"github.com/podfit/podfit/internal/scheduling/profile"
)

const (
	workers = 2
	// resyncPeriod bounds the wait when the volume or quota controller loses a race; neither retries by itself.
	resyncPeriod = time.Second
)

// shortenJobTimers removes waits that protect a busy cluster and change no outcome.
var shortenJobTimers = sync.OnceFunc(func() {
	job.SyncJobBatchPeriod = time.Millisecond
	job.DefaultJobApiBackOff = 5 * time.Millisecond
	job.DefaultJobPodFailureBackOff = 5 * time.Millisecond
})

// controllers is one generation of the scheduler, the controllers and the kubelet's stand-in. Each case gets a new
// one, so that no cache or backoff carries over.
type controllers struct {
	config *rest.Config
	client kubernetes.Interface
	// informers are the scheduler's, shared. Its pod informer leaves out finished pods, so the rest use withAllPods.
	informers, withAllPods informers.SharedInformerFactory
	gate                   writeGate
	creations              *pendingCreates
	cancel                 context.CancelFunc
	stopped                <-chan struct{}
	scheduler              *scheduler.Scheduler
	profiles               profile.Set
	stepper                *stepper
	loops                  []func(context.Context)
}

func startControllers(ctx context.Context, server *apiServer, profiles profile.Set) (_ *controllers, err error) {
	shortenJobTimers()
	lifetime, cancel := context.WithCancel(context.Background())
	c := &controllers{
		config: rest.CopyConfig(server.config), creations: &server.creations, cancel: cancel, stopped: lifetime.Done(),
		profiles: profiles,
	}
	defer func() {
		if err != nil {
			c.stop()
		}
	}()
	defer context.AfterFunc(ctx, cancel)()

	c.config.ContentType = runtime.ContentTypeProtobuf
	c.config.Wrap(c.gate.wrap)
	if c.client, err = kubernetes.NewForConfig(c.config); err != nil {
		return nil, err
	}
	c.informers, c.withAllPods = scheduler.NewInformerFactory(c.client, 0,
		nil), informers.NewSharedInformerFactory(c.client, 0)
	v1 := c.informers.Core().V1()
	err = errors.Join(v1.Nodes().Informer().SetTransform(shareLabels()),
		v1.Pods().Informer().SetTransform(shareLabels()))
	if err != nil {
		return nil, err
	}
	c.stepper = newStepper(v1.Nodes().Lister())
	c.gate.refuses = c.stepper.refuses
	for _, add := range []func(context.Context) error{
		c.addScheduler, c.addWorkloads, c.addDisruption, c.addVolumes, c.addQuota, c.addKubelet,
	} {
		if err := add(lifetime); err != nil {
			return nil, fmt.Errorf("building the controllers: %w", err)
		}
	}
	c.informers.StartWithContext(lifetime)
	c.withAllPods.StartWithContext(lifetime)
	// A controller that starts before its informers are synced looks again only after 100 ms.
	err = errors.Join(c.informers.WaitForCacheSyncWithContext(lifetime).AsError(),
		c.withAllPods.WaitForCacheSyncWithContext(lifetime).AsError(),
		c.awaitScheduler(lifetime))
	if err != nil {
		return nil, err
	}
	for _, loop := range c.loops {
		go loop(lifetime)
	}
	return c, nil
}

func (c *controllers) stop() {
	c.gate.shut()
	c.cancel()
}

func (c *controllers) pods() coreinformers.PodInformer { return c.withAllPods.Core().V1().Pods() }

func (c *controllers) informer(resource schema.GroupVersionResource) (cache.SharedIndexInformer, error) {
	if resource.GroupResource() == corev1.Resource("pods") {
		return c.pods().Informer(), nil
	}
	generic, err := c.informers.ForResource(resource)
	if err != nil {
		return nil, err
	}
	defer c.informers.Start(c.stopped) // in case no controller reads it
	return generic.Informer(), nil
}

func (c *controllers) addWorkers(runs ...func(context.Context, int)) {
	for _, run := range runs {
		c.loops = append(c.loops, func(ctx context.Context) { run(ctx, workers) })
	}
}

func (c *controllers) addWorkloads(ctx context.Context) error {
	v1, apps := c.informers.Core().V1(), c.informers.Apps().V1()
	deployments, err := deployment.NewDeploymentController(ctx, apps.Deployments(), apps.ReplicaSets(),
		c.pods(), c.client)
	if err != nil {
		return err
	}
	daemonSets, err := daemon.NewDaemonSetsController(ctx, apps.DaemonSets(), apps.ControllerRevisions(),
		c.pods(), v1.Nodes(),
		c.client, flowcontrol.NewBackOff(time.Second, time.Minute))
	if err != nil {
		return err
	}
	jobs, err := job.NewController(ctx, c.client, c.pods(), c.informers.Batch().V1().Jobs(), nil, nil)
	if err != nil {
		return err
	}
	c.addWorkers(deployments.Run, daemonSets.Run, jobs.Run,
		replicaset.NewReplicaSetController(ctx, apps.ReplicaSets(), c.pods(), throttledClient{c.client},
			replicaset.BurstReplicas).Run,
		replication.NewReplicationManager(ctx, c.pods(), v1.ReplicationControllers(), c.client,
			replication.BurstReplicas).Run,
		statefulset.NewStatefulSetController(ctx, c.pods(), apps.StatefulSets(), v1.PersistentVolumeClaims(),
			apps.ControllerRevisions(), c.client).Run,
	)
	return nil
}

func (c *controllers) addDisruption(ctx context.Context) error {
	v1, apps := c.informers.Core().V1(), c.informers.Apps().V1()
	discovery := memory.NewMemCacheClient(c.client.Discovery())
	mapper := restmapper.NewDeferredDiscoveryRESTMapper(discovery)
	scales := scale.New(c.client.Discovery().RESTClient(), mapper, dynamic.LegacyAPIPathResolverFunc,
		scale.NewDiscoveryScaleKindResolver(discovery))
	budgets := disruption.NewDisruptionController(ctx, c.pods(), c.informers.Policy().V1().PodDisruptionBudgets(),
		v1.ReplicationControllers(), apps.ReplicaSets(), apps.Deployments(), apps.StatefulSets(), c.client, mapper,
		scales, discovery)
	taints, err := tainteviction.New(ctx, c.client, c.pods(), v1.Nodes(), "taint-eviction-controller")
	if err != nil {
		return err
	}
	c.addWorkers(budgets.Run)
	c.loops = append(c.loops, taints.Run)
	return nil
}

func (c *controllers) addVolumes(ctx context.Context) error {
	v1 := c.informers.Core().V1()
	binder, err := persistentvolume.NewController(ctx, persistentvolume.ControllerParameters{
		KubeClient: c.client, SyncPeriod: resyncPeriod, EnableDynamicProvisioning: true,
		VolumeInformer: v1.PersistentVolumes(), ClaimInformer: v1.PersistentVolumeClaims(),
		ClassInformer: c.informers.Storage().V1().StorageClasses(), PodInformer: c.pods(), NodeInformer: v1.Nodes(),
	})
	if err != nil {
		return err
	}
	claims, err := ephemeral.NewController(ctx, c.client, c.pods(), v1.PersistentVolumeClaims())
	if err != nil {
		return err
	}
	c.addWorkers(claims.Run)
	c.loops = append(c.loops, binder.Run)
	return nil
}
