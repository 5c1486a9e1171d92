package kind

import (
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/tools/clientcmd"
	nodeutil "k8s.io/kubernetes/pkg/util/node"
	"sigs.k8s.io/kind/pkg/apis/config/v1alpha4"
	kindcluster "sigs.k8s.io/kind/pkg/cluster"
	"sigs.k8s.io/kind/pkg/exec"

	"github.com/podfit/podfit/internal/cluster"
	"github.com/podfit/podfit/internal/util/scratch"
)

const (
	readyTimeout = 5 * time.Minute
	// abortTimeout is how long an interrupted creation is given to notice that its nodes are gone.
	abortTimeout = 20 * time.Second
	pollInterval = 100 * time.Millisecond
)

var (
	sandboxImage = regexp.MustCompile(`(?m)^\s*sandbox(?:_image)?\s*=\s*["']([^"']+)["']`)
	// hasBetaPolicies matches the images in which MutatingAdmissionPolicy, which makes stand-ins of an operator's
	// pods, is there but off.
	hasBetaPolicies = regexp.MustCompile(`:v1\.3[45]\.`)
)

func (c *Cluster) start(ctx context.Context, configFile string) error {
	existing, err := c.findEngine()
	if err != nil {
		return fmt.Errorf("kind needs a running container engine (Docker, Podman or nerdctl): %w\n"+
			"The embedded cluster needs none: leave out --cluster kind, or use harness/embedded", err)
	}
	if c.dir, err = scratch.New("kind", c.deleteAbandoned); err != nil {
		return err
	}
	c.name = ""
	if configFile == "" {
		c.name = c.claimKept(existing)
	}
	reused := c.name != ""
	if !reused {
		c.name = c.Prefix + "-" + rand.String(8)
	}
	if err := c.record(); err != nil {
		return err
	}
	if !reused {
		if err := c.createNodes(ctx, configFile); err != nil {
			return fmt.Errorf("creating the kind cluster: %w", err)
		}
	}
	return c.connect(ctx)
}

// findEngine returns the names of the clusters that the engine has, which proves that it runs.
func (c *Cluster) findEngine() ([]string, error) {
	var engine kindcluster.ProviderOption
	switch name := os.Getenv("KIND_EXPERIMENTAL_PROVIDER"); name {
	case "docker":
		engine = kindcluster.ProviderWithDocker()
	case "podman":
		engine = kindcluster.ProviderWithPodman()
	case "nerdctl", "finch", "nerdctl.lima":
		engine = kindcluster.ProviderWithNerdctl(name)
	default:
		var err error
		if engine, err = kindcluster.DetectNodeProvider(); err != nil {
			return nil, errors.New("none is on the PATH")
		}
	}
	c.provider = kindcluster.NewProvider(engine)
	existing, err := c.provider.List()
	return existing, withOutput(err)
}

func (c *Cluster) createNodes(ctx context.Context, configFile string) error {
	config := kindcluster.CreateWithConfigFile(configFile)
	if configFile == "" {
		config = kindcluster.CreateWithV1Alpha4Config(configFor(c.Workers, c.Image))
	}
	provider, name, kubeconfig := c.provider, c.name, c.GetKubeconfig()
	done := make(chan error, 1)
	go func() {
		done <- provider.Create(name, config, kindcluster.CreateWithNodeImage(c.Image),
			kindcluster.CreateWithKubeconfigPath(kubeconfig))
	}()
	select {
	case err := <-done:
		return withOutput(err)
	case <-ctx.Done():
	}
	// kind takes no context, but it gives up when its nodes vanish.
	for deadline := time.Now().Add(abortTimeout); time.Now().Before(deadline) &&
		len(done) == 0; time.Sleep(pollInterval) {
		_ = provider.Delete(name, kubeconfig) // the caller deletes once more, and reports
	}
	return context.Cause(ctx)
}

func configFor(workers int, image string) *v1alpha4.Cluster {
	config := &v1alpha4.Cluster{Nodes: append(
		[]v1alpha4.Node{{Role: v1alpha4.ControlPlaneRole}},
		slices.Repeat([]v1alpha4.Node{{Role: v1alpha4.WorkerRole}}, workers)...)}
	if hasBetaPolicies.MatchString(image) {
		config.FeatureGates = map[string]bool{"MutatingAdmissionPolicy": true}
		config.RuntimeConfig = map[string]string{"admissionregistration.k8s.io/v1beta1": "true"}
	}
	return config
}

func (c *Cluster) connect(ctx context.Context) error {
	kubeconfig, err := c.provider.KubeConfig(c.name, false)
	if err != nil {
		return withOutput(err)
	}
	if err := os.WriteFile(c.GetKubeconfig(), []byte(kubeconfig), 0o600); err != nil {
		return err
	}
	if c.config, err = clientcmd.RESTConfigFromKubeConfig([]byte(kubeconfig)); err != nil {
		return err
	}
	runtimeConfig, err := c.onControlPlane(c.name, "cat", "/etc/containerd/config.toml")
	if err != nil {
		return err
	}
	match := sandboxImage.FindStringSubmatch(runtimeConfig)
	if match == nil {
		return errors.New("the node image's containerd config names no pause image")
	}
	api, err := cluster.Connect(c.config, c.GetKubeconfig(), cluster.Traits{HasKubelets: true, StandInImage: match[1]})
	if err != nil {
		return err
	}
	if err := c.awaitNodes(ctx, api); err != nil {
		return err
	}
	c.api = api
	return nil
}

// awaitNodes stands in for kind's own wait, which looks only at control planes and succeeds when it times out.
func (c *Cluster) awaitNodes(ctx context.Context, api *cluster.API) error {
	containers, err := c.provider.ListInternalNodes(c.name)
	if err != nil {
		return withOutput(err)
	}
	var missing error
	err = wait.PollUntilContextTimeout(ctx, pollInterval, readyTimeout, true, func(ctx context.Context) (bool, error) {
		for _, container := range containers {
			node, err := api.Clientset.CoreV1().Nodes().Get(ctx, container.String(), metav1.GetOptions{})
			if missing = err; err == nil && !isReady(node) {
				missing = fmt.Errorf("%s is not Ready", node.Name)
			}
			if missing != nil {
				break
			}
		}
		return missing == nil, nil
	})
	if err != nil {
		return fmt.Errorf("waiting for the kind nodes: %w", errors.Join(err, missing))
	}
	return nil
}

func isReady(node *corev1.Node) bool {
	return nodeutil.IsNodeReady(node) &&
		!slices.ContainsFunc(node.Spec.Taints, func(taint corev1.Taint) bool {
			return taint.Key == corev1.TaintNodeNotReady
		})
}

// withOutput adds the last words of a failed command, which kind keeps out of its error's text.
func withOutput(err error) error {
	failed := exec.RunErrorForError(err)
	if failed == nil {
		return err
	}
	lines := strings.Split(strings.TrimSpace(string(failed.Output)), "\n")
	return fmt.Errorf("%w: %s", err, strings.Join(lines[max(0, len(lines)-10):], "\n"))
}
