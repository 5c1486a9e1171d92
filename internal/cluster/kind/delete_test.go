//go:build unix

package kind

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/kind/pkg/cluster"
)

// scriptedEngine stands for docker, which shows these faults only by chance. Its one node is a file, and $n counts
// the calls of each command.
const scriptedEngine = `#!/bin/sh
cd "${0%/*}"
echo >>"$1.calls"
n=$(($(wc -l <"$1.calls")))
case $1 in
ps) ON_LIST; if [ -e node ]; then echo node; fi ;;
rm) ON_REMOVE; rm -f node ;;
esac
`

func TestDeletionBelievesOnlyTheEnginesList(t *testing.T) {
	for name, test := range map[string]struct {
		files            []string
		onList, onRemove string
		timeout          time.Duration
		wantErr          string
	}{
		"a node that is still being created": {files: []string{"node"}, onRemove: "[ $n -gt 2 ] || exit 0"},
		"a node that is being removed":       {files: []string{"node"}, onRemove: "[ $n -gt 2 ] || exit 1"},
		"a node that is not listed yet":      {onList: "[ $n -ne 3 ] || touch node"},
		"a kubeconfig that was left locked":  {files: []string{"node", "kubeconfig.lock"}},
		"an engine that is down":             {files: []string{"node"}, onList: "echo no daemon; exit 1", wantErr: "no daemon"},
		"a node that will not go": {
			files: []string{"node"}, onRemove: "exit 1", timeout: time.Nanosecond, wantErr: "the engine still has [node]",
		},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			script := strings.NewReplacer("ON_LIST", cmp.Or(test.onList, ":"), "ON_REMOVE", cmp.Or(test.onRemove, ":")).Replace(scriptedEngine)
			require.NoError(t, os.WriteFile(filepath.Join(dir, "docker"), []byte(script), 0o700)) //nolint:gosec // It is run.
			for _, file := range test.files {
				require.NoError(t, os.WriteFile(filepath.Join(dir, file), nil, 0o600))
			}
			t.Setenv("PATH", dir+":"+os.Getenv("PATH"))

			err := deletion{
				provider: cluster.NewProvider(cluster.ProviderWithDocker()), name: "podfit-test", kubeconfig: kubeconfigIn(dir),
				mayBeCreating: true, timeout: cmp.Or(test.timeout, deleteTimeout),
			}.run()

			if test.wantErr != "" {
				assert.ErrorContains(t, err, test.wantErr)
				return
			}
			require.NoError(t, err)
			assert.FileExists(t, filepath.Join(dir, "rm.calls"))
			assert.NoFileExists(t, filepath.Join(dir, "node"))
		})
	}
}
