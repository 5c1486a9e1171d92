package main

import (
	"cmp"
	"fmt"
	"io"
	"runtime"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"
)

// releaseVersion is set by the linker in a release build.
var releaseVersion string

// embeddedModules are the dependencies whose version decides a verdict.
var embeddedModules = []struct{ name, module string }{
	{"Kubernetes", "k8s.io/kubernetes"},
	{"Helm", "helm.sh/helm/v4"},
	{"OPA", "github.com/open-policy-agent/opa"},
	{"kustomize", "sigs.k8s.io/kustomize/api"},
	{"kind", "sigs.k8s.io/kind"},
}

func newVersionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print the versions of podfit, and of the Kubernetes, Helm and OPA inside it",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			_, err := io.WriteString(cmd.OutOrStdout(), versionText(buildInfo()))
			return err
		},
	}
}

func buildInfo() *debug.BuildInfo {
	if info, ok := debug.ReadBuildInfo(); ok {
		return info
	}
	return &debug.BuildInfo{}
}

func ownVersion(info *debug.BuildInfo) string {
	return cmp.Or(releaseVersion, info.Main.Version, "(devel)")
}

func versionText(info *debug.BuildInfo) string {
	linked := map[string]string{}
	for _, dep := range info.Deps {
		linked[dep.Path] = cmp.Or(dep.Replace, dep).Version
	}
	var text strings.Builder
	row := func(name, version string) { fmt.Fprintf(&text, "%-11s %s\n", name, version) }
	row("podfit", ownVersion(info))
	for _, part := range embeddedModules {
		row(part.name, cmp.Or(linked[part.module], "unknown"))
	}
	row("Go", fmt.Sprintf("%s %s/%s", runtime.Version(), runtime.GOOS, runtime.GOARCH))
	return text.String()
}
