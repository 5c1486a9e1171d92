package operator

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/podfit/podfit/internal/cluster"
	"github.com/podfit/podfit/internal/cluster/nodes"
	"github.com/podfit/podfit/internal/placement/deploy"
	"github.com/podfit/podfit/internal/placement/settle"
)

//go:embed standin.yaml
var standInPolicy string

// InstallStandIns has a real cluster's admission turn an operator's pods into stand-ins. podfit does not create those
// pods, and the operator would undo a change to their workloads.
func InstallStandIns(ctx context.Context, api *cluster.API) error {
	for document := range strings.SplitSeq(strings.ReplaceAll(standInPolicy, "STAND_IN_IMAGE", api.StandInImage),
		"\n---\n") {
		object := &unstructured.Unstructured{}
		if err := yaml.Unmarshal([]byte(document), object); err != nil {
			return err
		}
		served, err := api.Client.RESTMapper().RESTMapping(object.GroupVersionKind().GroupKind())
		if meta.IsNoMatchError(err) {
			return cluster.Unsupported(
				"the cluster serves no MutatingAdmissionPolicy, " +
					"so an operator's pods cannot be replaced by stand-ins; use Kubernetes 1.34 or later")
		} else if err != nil {
			return err
		}
		object.SetGroupVersionKind(served.GroupVersionKind)
		if err := api.Client.Create(ctx, object); err != nil {
			return fmt.Errorf("installing the stand-in policy: %w", err)
		}
	}
	var refusal error
	err := wait.PollUntilContextTimeout(ctx, 10*pollInterval, settle.StallTimeout,
		true, func(ctx context.Context) (bool, error) {
			pod := deploy.MinimalPod(metav1.NamespaceDefault, "")
			refusal = api.Client.Create(ctx, pod, client.DryRunAll)
			return pod.Spec.NodeSelector[nodes.PooledLabel] != "", nil
		})
	if err != nil {
		return fmt.Errorf("waiting for the stand-in policy: %w", errors.Join(err, refusal))
	}
	return nil
}
