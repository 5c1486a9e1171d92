package suites

import (
	"fmt"
	"os"
	"testing"

	"sigs.k8s.io/e2e-framework/pkg/env"

	"github.com/podfit/podfit/harness"
	"github.com/podfit/podfit/harness/embedded"
	"github.com/podfit/podfit/harness/kind"
)

var (
	testenv env.Environment
	cluster harness.Cluster
	// twin is the embedded cluster that runs each case again when cluster is kind.
	twin harness.Cluster
)

func TestMain(m *testing.M) {
	switch name := os.Getenv("PODFIT_CLUSTER"); name {
	case "", "embedded":
		cluster = embedded.NewProvider()
		testenv = harness.NewEnvironment(cluster)
	case "kind":
		cluster, twin = kind.NewProvider(), embedded.NewProvider()
		testenv = harness.NewEnvironment(cluster).Setup(harness.CreateCluster(twin)).Finish(harness.DestroyCluster(twin))
	default:
		fmt.Fprintf(os.Stderr, "unknown cluster %q: use embedded or kind\n", name)
		os.Exit(2)
	}
	os.Exit(testenv.Run(m))
}
