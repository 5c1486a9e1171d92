package kind

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"sigs.k8s.io/kind/pkg/cluster/nodeutils"
	"sigs.k8s.io/kind/pkg/exec"
)

// A cluster is podfit's on one of two proofs, and never by its name. While it is in use, a locked temporary folder
// records it, so that the next run can delete it if this one is killed. While it is kept, a file in its control-plane
// container marks it, and whoever removes that file has it.
const (
	recordName = "cluster"
	keptMarker = "/kind/kept-by-podfit"
)

func (c *Cluster) record() error {
	return os.WriteFile(filepath.Join(c.dir.Path, recordName), []byte(c.name), 0o600)
}

// deleteRecorded deletes the cluster that a folder records.
func (c *Cluster) deleteRecorded(dir string, mayBeCreating bool) error {
	name, err := os.ReadFile(filepath.Clean(filepath.Join(dir, recordName)))
	if errors.Is(err, fs.ErrNotExist) || err == nil && len(name) == 0 { // kind would take an empty name for "kind"
		return nil
	} else if err != nil {
		return err
	}
	selected := deletion{
		provider: c.provider, name: string(name), kubeconfig: kubeconfigIn(dir), mayBeCreating: mayBeCreating,
		timeout: deleteTimeout,
	}
	if err := selected.run(); err != nil {
		return fmt.Errorf("deleting the kind cluster %s: %w", name, err)
	}
	return nil
}

func (c *Cluster) deleteAbandoned(dir string) error { return c.deleteRecorded(dir, true) }

func (c *Cluster) delete() error {
	dir := c.dir
	if dir == nil {
		return nil
	}
	mayBeCreating := c.config == nil
	c.dir, c.api, c.config = nil, nil, nil
	if err := c.deleteRecorded(dir.Path, mayBeCreating); err != nil {
		return errors.Join(err, dir.Abandon())
	}
	return dir.Remove()
}

// release leaves the cluster running, with what the last case put on it.
func (c *Cluster) release() error {
	if _, err := c.onControlPlane(c.name, "sh", "-c", `printf %s "$1" >"$0"`, keptMarker, c.Image); err != nil {
		return errors.Join(fmt.Errorf("keeping the kind cluster: %w", err), c.delete())
	}
	dir := c.dir
	c.dir, c.api, c.config = nil, nil, nil
	return dir.Remove()
}

// claimKept returns the name of a kept cluster with the right image and enough workers, or "".
func (c *Cluster) claimKept(existing []string) string {
	for _, name := range existing {
		if !strings.HasPrefix(name, c.Prefix+"-") {
			continue
		}
		containers, _ := c.provider.ListInternalNodes(name) // one that cannot be read is not reused
		if image, err := c.onControlPlane(name, "cat", keptMarker); err != nil || image != c.Image ||
			len(containers) <= c.Workers {
			continue
		}
		if _, err := c.onControlPlane(name, "rm", keptMarker); err == nil {
			return name
		}
	}
	return ""
}

func (c *Cluster) onControlPlane(name, command string, args ...string) (string, error) {
	containers, err := c.provider.ListInternalNodes(name)
	if err != nil {
		return "", withOutput(err)
	}
	node, err := nodeutils.BootstrapControlPlaneNode(containers)
	if err != nil {
		return "", withOutput(err)
	}
	output, err := exec.Output(node.Command(command, args...))
	return string(output), withOutput(err)
}
