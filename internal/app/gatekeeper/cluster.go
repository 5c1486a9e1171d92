package gatekeeper

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/podfit/podfit/internal/model/result"
)

// Cluster is a cluster that the user has named.
type Cluster struct {
	// Context and Server say which one.
	Context, Server string

	objects   dynamic.Interface
	discovery *discovery.DiscoveryClient
}

// Connect reads a kubeconfig, and contacts nothing. Without a file it looks for the context where kubectl would.
// Without a context it takes the file's current one. It never falls back to a pod's own cluster.
func Connect(kubeconfig, contextName string) (*Cluster, error) {
	rules := &clientcmd.ClientConfigLoadingRules{ExplicitPath: kubeconfig}
	if kubeconfig == "" {
		if contextName == "" {
			return nil, result.BadInput("",
				0, "name the cluster with --kubeconfig or --context; podfit never uses your current context unasked")
		}
		rules.Precedence = clientcmd.NewDefaultClientConfigLoadingRules().Precedence
	}
	where := strings.Join(rules.GetLoadingPrecedence(), ", ")
	loaded, err := rules.Load()
	if err != nil {
		return nil, result.BadInput(where, 0, "cannot read the kubeconfig: %v", err)
	}
	if contextName == "" {
		if contextName = loaded.CurrentContext; contextName == "" {
			return nil, result.BadInput(where, 0, "the kubeconfig has no current context: name one with --context")
		}
	}
	if loaded.Contexts[contextName] == nil {
		return nil, result.BadInput(where, 0, "there is no context called %q", contextName)
	}
	config, err := clientcmd.NewNonInteractiveClientConfig(*loaded, contextName, &clientcmd.ConfigOverrides{},
		nil).ClientConfig()
	c := &Cluster{Context: contextName}
	if err == nil {
		err = c.setClients(config)
	}
	if err != nil {
		return nil, result.BadInput(where, 0, "context %q: %v", contextName, err)
	}
	return c, nil
}

func (c *Cluster) setClients(config *rest.Config) (err error) {
	c.Server = config.Host
	config.QPS = -1 // one request at a time is limit enough
	config.WarningHandler = rest.NoWarnings{}
	if c.objects, err = dynamic.NewForConfig(config); err != nil {
		return err
	}
	c.discovery, err = discovery.NewDiscoveryClientForConfig(config)
	return err
}

// resource serves Gatekeeper's kinds. That of a constraint is its kind in lower case, with no plural.
func (c *Cluster) resource(kind schema.GroupVersionKind) dynamic.ResourceInterface {
	name := strings.ToLower(kind.Kind)
	if kind.Group != constraintGroup.Group {
		name += "s"
	}
	return c.objects.Resource(kind.GroupVersion().WithResource(name))
}

// get returns nil if the object, or its kind, does not exist.
func (c *Cluster) get(
	ctx context.Context, kind schema.GroupVersionKind, name string,
) (*unstructured.Unstructured, error) {
	live, err := c.resource(kind).Get(ctx, name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	return live, err
}

// list returns nothing for a kind that does not exist.
func (c *Cluster) list(
	ctx context.Context, kind schema.GroupVersionKind, labels string,
) ([]unstructured.Unstructured, error) {
	list, err := c.resource(kind).List(ctx, metav1.ListOptions{LabelSelector: labels})
	if apierrors.IsNotFound(err) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return list.Items, nil
}

// apply takes back any field of podfit's that someone has edited. The caller has seen that the object is podfit's.
func (c *Cluster) apply(
	ctx context.Context, object *unstructured.Unstructured, dryRun ...string,
) (*unstructured.Unstructured, error) {
	options := metav1.ApplyOptions{FieldManager: owner, Force: true, DryRun: dryRun}
	return c.resource(object.GroupVersionKind()).Apply(ctx, object.GetName(), object, options)
}

func (c *Cluster) remove(ctx context.Context, live *unstructured.Unstructured) error {
	options := metav1.DeleteOptions{Preconditions: metav1.NewUIDPreconditions(string(live.GetUID()))}
	if err := c.resource(live.GroupVersionKind()).Delete(ctx, live.GetName(), options); !apierrors.IsNotFound(err) {
		return err
	}
	return nil
}

func (c *Cluster) serves(ctx context.Context, kind schema.GroupVersionKind) (bool, error) {
	served, err := c.discovery.ServerResourcesForGroupVersionWithContext(ctx, kind.GroupVersion().String())
	if apierrors.IsNotFound(err) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	isKind := func(r metav1.APIResource) bool { return r.Kind == kind.Kind }
	return slices.ContainsFunc(served.APIResources, isKind), nil
}

func (c *Cluster) requireGatekeeper(ctx context.Context) error {
	if served, err := c.serves(ctx, templateKind); err != nil {
		return fmt.Errorf("cannot ask the cluster for its APIs: %w", err)
	} else if !served {
		return errors.New("the cluster has no Gatekeeper: it does not serve " + templateKind.GroupVersion().String())
	}
	served, err := c.serves(ctx, syncSetKind)
	if err == nil && !served {
		return errors.New("the cluster's Gatekeeper is too old: it does not serve " +
			syncSetKind.GroupVersion().String())
	}
	return err
}

// isOwned tells what `sync` applied. The label is not enough: an export that Argo CD or Flux applied has it too.
func isOwned(live *unstructured.Unstructured) bool {
	return slices.ContainsFunc(live.GetManagedFields(), func(entry metav1.ManagedFieldsEntry) bool {
		return entry.Manager == owner && entry.Operation == metav1.ManagedFieldsOperationApply
	})
}
