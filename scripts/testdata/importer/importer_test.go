// Package importer stands for a user's module. check-install.sh gives it a go.mod, beside a copy of the suites.
package importer

import (
	"os"
	"testing"

	"sigs.k8s.io/e2e-framework/pkg/env"

	"github.com/podfit/podfit/harness"
	"github.com/podfit/podfit/harness/embedded"
)

var (
	cluster = embedded.NewProvider()
	testenv env.Environment
)

func TestMain(m *testing.M) {
	testenv = harness.NewEnvironment(cluster)
	os.Exit(testenv.Run(m))
}

func TestSuite(t *testing.T) {
	harness.RunSuites(t, testenv, cluster, "../suites/manager.suite.yaml")
}
