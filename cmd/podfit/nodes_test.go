package main

import (
	"bytes"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestNodesImport(t *testing.T) {
	const file = "../../internal/model/pool/testdata/gke.json"
	list, err := os.ReadFile(file)
	require.NoError(t, err)
	for name, c := range map[string]struct {
		args           []string
		stdin          []byte
		status         int
		stdout, stderr string
	}{
		"a file is read":              {args: []string{file}, stdout: "\ndefault-pool:\n  count: 3\n"},
		"standard input is read":      {args: []string{"-"}, stdin: list, stdout: "\ndefault-pool:\n  count: 3\n"},
		"a missing file is bad input": {args: []string{"gone.json"}, status: 2, stderr: "gone.json: no such file"},
		"an empty pipe is bad input":  {args: []string{"-"}, status: 2, stderr: "standard input: holds no node"},
	} {
		t.Run(name, func(t *testing.T) {
			var stdout, stderr bytes.Buffer
			status := run(t.Context(), append([]string{"nodes", "import"}, c.args...), bytes.NewReader(c.stdin), &stdout, &stderr)
			assert.Equal(t, c.status, status)
			assertStream(t, stdout.String(), c.stdout)
			assertStream(t, stderr.String(), c.stderr)
		})
	}
}
