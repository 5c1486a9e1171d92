package runner

import (
	"os"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/require"
)

func TestAnUpgradeIsRenderedAgainstWhatWasInstalled(t *testing.T) {
	crd := func(group string) *fstest.MapFile {
		return &fstest.MapFile{Data: []byte("apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\n" +
			"spec: {group: " + group + ", names: {kind: Widget}, versions: [{name: v1, served: true}]}")}
	}
	secret := func(name, annotations string) *fstest.MapFile {
		return &fstest.MapFile{Data: []byte(
			"apiVersion: v1\nkind: Secret\nmetadata: {name: " + name + ", annotations: {" + annotations + "}}")}
	}
	// The hook's name says what the upgrade saw.
	const name = `saw{{ if .Capabilities.APIVersions.Has "old.test/v1" }}-old{{ end }}` +
		`{{ if .Capabilities.APIVersions.Has "new.test/v1" }}-new{{ end }}` +
		`{{ range (lookup "v1" "Secret" .Release.Namespace "").items }}-{{ .metadata.name }}{{ end }}`
	const deletedHook = "helm.sh/hook: pre-install, helm.sh/hook-delete-policy: hook-succeeded"
	chart := t.TempDir()
	require.NoError(t, os.CopyFS(chart, fstest.MapFS{
		"Chart.yaml": {Data: []byte("{apiVersion: v2, name: c, version: 1.0.0, " +
			"dependencies: [{name: sub, version: 1.0.0, condition: more}]}")},
		"values.yaml":              {Data: []byte("more: false")},
		"crds/old.yaml":            crd("old.test"),
		"charts/sub/Chart.yaml":    {Data: []byte("{apiVersion: v2, name: sub, version: 1.0.0}")},
		"charts/sub/crds/new.yaml": crd("new.test"),
		"templates/kept.yaml":      secret("kept", ""),
		"templates/gone.yaml":      secret("gone", deletedHook),
		"templates/init.yaml":      {Data: []byte(job("init-{{ .Release.Revision }}", ""))},
		"templates/hook.yaml": {Data: []byte(
			"{{ if .Release.IsUpgrade }}\n" + hook("pre-upgrade", 0, job(name, "", inZone("z"))) + "\n{{ end }}")},
	}))
	tell(t, []story{{
		name: "but not its own new CRDs", rest: "source: " + chart + ", then: [{upgrade: {more: true}}]",
		fails: []string{"upgrade Job/saw-old-kept"},
	}})
}
