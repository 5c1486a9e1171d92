package embedded

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/spf13/pflag"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/apiserver/pkg/admission"
	genericapiserver "k8s.io/apiserver/pkg/server"
	"k8s.io/apiserver/pkg/server/egressselector"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/kubernetes/cmd/kube-apiserver/app"
	"k8s.io/kubernetes/cmd/kube-apiserver/app/options"

	"github.com/podfit/podfit/internal/cluster/embedded/admit"
)

const (
	startTimeout = 2 * time.Minute
	pollInterval = 2 * time.Millisecond
	// interruptGrace is how long an interrupted start may go on, so that it can be stopped cleanly.
	interruptGrace = 5 * time.Second
)

var systemNamespaces = []string{
	metav1.NamespaceDefault, metav1.NamespaceSystem, metav1.NamespacePublic, corev1.NamespaceNodeLease,
}

var serverFlags = []string{
	// Only the loopback token, which this process made, is let in.
	"--anonymous-auth=false",
	"--authorization-mode=AlwaysDeny",

	"--advertise-address=127.0.0.1",
	"--external-hostname=127.0.0.1",
	"--allow-privileged=true",
	"--service-cluster-ip-range=10.96.0.0/16",
	"--service-account-issuer=podfit",
	"--endpoint-reconciler-type=none",
	"--enable-priority-and-fairness=false",
	"--max-requests-inflight=0",
	"--max-mutating-requests-inflight=0",
	"--profiling=false",
	"--etcd-servers=http://127.0.0.1:0", // never dialled: see store
	"--etcd-count-metric-poll-period=0",
	"--etcd-db-metric-poll-interval=0",
	// A consistent read from the watch cache waits for a 100 ms tick.
	"--watch-cache=false",
	// A case that has admission policies gets its own plugins for them: see admit.
	"--disable-admission-plugins=ServiceAccount,TaintNodesByCondition,PodSecurity,StorageObjectInUseProtection," +
		"ValidatingAdmissionPolicy,MutatingAdmissionPolicy",
}

// skippedHooks wait on timers, or serve pods and peers that this cluster lacks. createSystemObjects makes what
// the first two would.
var skippedHooks = []string{
	"scheduling/bootstrap-system-priority-classes",
	"start-system-namespaces-controller",
	"bootstrap-controller",
	"start-cluster-authentication-info-controller",
	"start-kube-apiserver-identity-lease-controller",
	"start-kube-apiserver-identity-lease-garbage-collector",
	"start-legacy-token-tracking-controller",
	"priority-and-fairness-config-producer",
}

// apiServer is kube-apiserver on a loopback port.
type apiServer struct {
	config    *rest.Config
	client    kubernetes.Interface
	admission admissionCaches
	slots     admit.Slots
	creations pendingCreates
	names     repeatableNames
	repaired  afterRepair
	failure   *failure
	cancel    context.CancelFunc
	done      chan struct{}
	err       error // set before done is closed
}

// startAPIServer takes no context: the hooks of a server that is cancelled before it is ready fail fatally.
func startAPIServer(dir string, etcd *store, failure *failure) (*apiServer, error) {
	ctx, cancel := context.WithCancel(context.Background())
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		cancel()
		return nil, fmt.Errorf("listening on loopback: %w", err)
	}
	server := &apiServer{failure: failure, cancel: cancel, done: make(chan struct{})}
	server.repaired = sync.OnceValue(func() error { return server.awaitHooks(ctx) })
	if err := server.launch(ctx, dir, listener, etcd); err != nil {
		cancel()
		return nil, errors.Join(err, listener.Close())
	}
	if err := server.awaitReady(ctx); err != nil {
		failure.set(err) // it cannot be stopped, so it is abandoned
		return nil, err
	}
	return server, nil
}

func (s *apiServer) launch(ctx context.Context, dir string, listener net.Listener, etcd *store) error {
	completed, err := serverOptions(ctx, dir, listener, etcd)
	if err != nil {
		return err
	}
	completed.Admission.GenericAdmission.Decorators = append(completed.Admission.GenericAdmission.Decorators, &s.slots)
	config, err := app.NewConfig(completed)
	if err != nil {
		return err
	}
	for _, generic := range []*genericapiserver.Config{
		config.KubeAPIs.ControlPlane.Generic, &config.ApiExtensions.GenericConfig.Config,
		&config.Aggregator.GenericConfig.Config,
	} {
		generic.DisabledPostStartHooks.Insert(skippedHooks...)
		generic.OpenAPIConfig = nil // version 2 takes half a second to build, and clients use version 3
	}
	core := config.KubeAPIs.ControlPlane.Generic
	core.SkipOpenAPIInstallation = true
	core.AdmissionControl = admission.NewChainHandler(core.AdmissionControl, s.slots.Last(), dropManagedFields{},
		&s.creations, &s.names, s.repaired)
	s.admission = newAdmissionCaches(config.KubeAPIs.ControlPlane.VersionedInformers)
	complete, err := config.Complete()
	if err != nil {
		return err
	}
	chain, err := app.CreateServerChain(complete)
	if err != nil {
		return err
	}
	chain.GenericAPIServer.ShutdownTimeout = time.Millisecond // or open watches hold it up
	serveOpenAPIOnDemand(chain.GenericAPIServer.NextDelegate().(*genericapiserver.GenericAPIServer).Handler,
		core.OpenAPIV3Config)
	// The aggregator's own PrepareRun adds only the merging of OpenAPI documents, which is a third of the start-up.
	prepared := chain.GenericAPIServer.PrepareRun()
	loopback := chain.GenericAPIServer.LoopbackClientConfig
	s.config = &rest.Config{
		Host: loopback.Host, BearerToken: loopback.BearerToken, TLSClientConfig: loopback.TLSClientConfig,
		QPS: -1, DisableCompression: true, WarningHandler: rest.NoWarnings{},
		WrapTransport: func(socket http.RoundTripper) http.RoundTripper {
			return directTransport{chain.GenericAPIServer.Handler, socket, ctx, s.failure}
		},
	}
	if s.client, err = kubernetes.NewForConfig(s.config); err != nil {
		return err
	}
	go func() {
		defer close(s.done)
		s.err = prepared.RunWithContext(ctx)
	}()
	return nil
}

func serverOptions(
	ctx context.Context, dir string, listener net.Listener, etcd *store,
) (options.CompletedOptions, error) {
	certFile, keyFile, err := writeKeyPair(dir)
	if err != nil {
		return options.CompletedOptions{}, err
	}
	opts := options.NewServerRunOptions()
	flags := pflag.NewFlagSet("kube-apiserver", pflag.ContinueOnError)
	for _, set := range opts.Flags().FlagSets {
		flags.AddFlagSet(set)
	}
	err = flags.Parse(append([]string{
		"--tls-cert-file=" + certFile, "--tls-private-key-file=" + keyFile,
		"--service-account-key-file=" + keyFile, "--service-account-signing-key-file=" + keyFile,
	}, serverFlags...))
	if err != nil {
		return options.CompletedOptions{}, err
	}
	opts.SecureServing.Listener = listener
	opts.Etcd.StorageConfig.Transport.EgressLookup = func(egressselector.NetworkContext) (utilnet.DialFunc, error) {
		return etcd.dial, nil
	}
	if err := opts.GenericServerRunOptions.ComponentGlobalsRegistry.Set(); err != nil {
		return options.CompletedOptions{}, err
	}
	return opts.Complete(ctx)
}

func (s *apiServer) stop() {
	s.slots.Clear()
	_ = s.repaired() // a hook that is cancelled fails fatally; a server that has failed is stopped anyway
	s.cancel()
	<-s.done
}
