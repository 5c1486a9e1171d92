package cluster

import (
	"context"
	"errors"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/e2e-framework/klient"
)

// API is the clients of one cluster, and its traits.
type API struct {
	Traits
	Client    client.Client
	Clientset kubernetes.Interface
	Metadata  metadata.Interface
	// Config and Kubeconfig, a path, are for an operator's own clients.
	Config     *rest.Config
	Kubeconfig string
}

// Caches are informers of a cluster, and what it takes to tell that they are current.
type Caches interface {
	Informer(schema.GroupVersionResource) (cache.SharedIndexInformer, error)
	// ResourceVersions returns those of all stored objects of the resources. No two objects have the same.
	ResourceVersions(context.Context, ...schema.GroupVersionResource) ([]string, error)
}

// Connect makes clients with no rate limit, which print no warnings.
func Connect(config *rest.Config, kubeconfig string, traits Traits) (*API, error) {
	if config == nil {
		return nil, errors.New("the cluster has not been created")
	}
	if traits.UntilFailure == nil {
		traits.UntilFailure = context.WithCancel
	}
	api := &API{Traits: traits, Config: config, Kubeconfig: kubeconfig}
	config = rest.CopyConfig(config)
	config.QPS, config.WarningHandler = -1, rest.NoWarnings{}
	generic, err := klient.New(config)
	if err != nil {
		return nil, fmt.Errorf("connecting to the cluster: %w", err)
	}
	api.Client = generic.Resources().GetControllerRuntimeClient()
	if api.Metadata, err = metadata.NewForConfig(config); err != nil {
		return nil, err
	}
	config = rest.CopyConfig(config)
	config.ContentType = runtime.ContentTypeProtobuf
	api.Clientset, err = kubernetes.NewForConfig(config)
	return api, err
}

// IgnoreGone drops the error of a deletion by UID whose object is gone, or has given way to another of its name.
func IgnoreGone(err error) error {
	if apierrors.IsConflict(err) {
		return nil
	}
	return client.IgnoreNotFound(err)
}

// UnsupportedError is something that a case asks for and a cluster cannot honour. The case is skipped.
type UnsupportedError struct{ Reason string }

func (e *UnsupportedError) Error() string { return e.Reason }

// Unsupported makes an UnsupportedError.
func Unsupported(format string, args ...any) error {
	return &UnsupportedError{Reason: fmt.Sprintf(format, args...)}
}
