//go:build unix

package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

// conformanceOnKind sets `make conformance CLUSTER=kind` against the released commit's. It takes a quarter of an hour,
// so it runs once, whatever the rounds.
func (b *bench) conformanceOnKind(ctx context.Context) ([]row, error) {
	if err := needDocker(ctx); err != nil {
		return nil, err
	}
	if b.released == "" {
		return nil, fmt.Errorf("%w: -released names no commit", errNoPeer)
	}
	released, archive := filepath.Join(b.dir, "released"), filepath.Join(b.dir, "released.tar")
	if err := os.Mkdir(released, 0o750); err != nil {
		return nil, err
	}
	var costs []cost
	for _, step := range []trial{
		command(passes, "git", "archive", "-o", archive, b.released),
		command(passes, "tar", "-xf", archive, "-C", released),
		// These two compile, so that the others need not.
		command(passes, "make", "conformance"), command(passes, "make", "-C", released, "conformance"),
		command(passes, "make", "conformance", "CLUSTER=kind"),
		command(passes, "make", "-C", released, "conformance", "CLUSTER=kind"),
	} {
		took, err := step(ctx)
		if err != nil {
			return nil, err
		}
		costs = append(costs, took)
	}
	return []row{timed("make conformance CLUSTER=kind", "the released commit", costs[4], costs[5], 0.7)}, nil
}

func needDocker(ctx context.Context) error {
	if exec.CommandContext(ctx, "docker", "info").Run() != nil {
		return fmt.Errorf("%w: Docker is not running", errNoPeer)
	}
	return nil
}
