package main

import (
	"runtime/debug"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestVersionsComeFromTheBuild(t *testing.T) {
	text := versionText(&debug.BuildInfo{Main: debug.Module{Version: "v1.2.3"}, Deps: []*debug.Module{
		{Path: "k8s.io/kubernetes", Version: "v1.37.2"},
		{Path: "helm.sh/helm/v4", Version: "v4.3.3", Replace: &debug.Module{Version: "v4.3.4"}},
	}})
	assert.Contains(t, text, "podfit      v1.2.3\nKubernetes  v1.37.2\nHelm        v4.3.4\nOPA         unknown\n")
}

func TestTheVersionFlagIsPodfitsOwn(t *testing.T) {
	status, stdout, _ := runWords(t, "--version")
	assert.Zero(t, status)
	assert.Equal(t, "podfit version "+ownVersion(buildInfo())+"\n", stdout)
	status, _, stderr := runWords(t, "test --version")
	assert.Equal(t, 2, status)
	assert.Contains(t, stderr, "unknown flag")
}
