package e2e

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/podfit/podfit/internal/app/check"
	"github.com/podfit/podfit/internal/app/gatekeeper"
	"github.com/podfit/podfit/internal/lint/policy"
	"github.com/podfit/podfit/internal/model/config"
	"github.com/podfit/podfit/internal/model/rule"
)

const (
	userConfig   = "../testdata/podfit.yaml"
	userPolicies = "../testdata/policies"
)

func tool(t *testing.T, name string) string {
	t.Helper()
	dir, wanted := os.LookupEnv("PODFIT_GATEKEEPER_TOOLS")
	if !wanted {
		t.Skip("needs gator and the Gatekeeper manager: run `make gatekeeper`")
	}
	file := filepath.Join(dir, name)
	require.FileExists(t, file)
	return file
}

func load(t *testing.T, file string) *config.Config {
	t.Helper()
	cfg, err := config.Load(file)
	require.NoError(t, err)
	return cfg
}

// everyRule turns on the opt-in rules, with the parameters of their examples.
func everyRule(t *testing.T) *config.Config {
	t.Helper()
	engine, err := policy.New(t.Context(), policy.Options{})
	require.NoError(t, err)
	cfg := &config.Config{Rules: map[string]rule.Setting{}}
	for _, r := range engine.Rules() {
		cfg.Rules[r.ID] = rule.Setting{Parameters: r.Values}
	}
	return cfg
}

// release is a set of rules, in both engines' form.
type release struct {
	*gatekeeper.Bundle
	checker *check.Checker
}

func newRelease(t *testing.T, cfg *config.Config, policyDirs ...string) release {
	t.Helper()
	checker, err := check.New(t.Context(), check.Options{Config: cfg, PolicyDirs: policyDirs})
	require.NoError(t, err)
	bundle, err := gatekeeper.Build(checker, gatekeeper.Options{Enforcement: gatekeeper.Deny})
	require.NoError(t, err)
	return release{bundle, checker}
}

func (r release) export(t *testing.T) string {
	t.Helper()
	files, err := r.Files()
	require.NoError(t, err)
	dir := t.TempDir()
	_, err = files.Write(dir)
	require.NoError(t, err)
	return dir
}

func writeFile(t *testing.T, name string, content []byte) string {
	t.Helper()
	file := filepath.Join(t.TempDir(), name)
	require.NoError(t, os.WriteFile(file, content, 0o600))
	return file
}
