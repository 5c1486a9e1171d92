package main

import (
	"github.com/spf13/cobra"

	"github.com/podfit/podfit/internal/app/provider"
	"github.com/podfit/podfit/internal/model/result"
)

const (
	embeddedCluster = "embedded"
	kindCluster     = "kind"
)

// clusterFlags choose the cluster that cases run on.
type clusterFlags struct {
	name      string
	nodeImage string
	keep      bool
}

func (f *clusterFlags) add(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.name, "cluster", embeddedCluster, "where the cases run: embedded or kind")
	cmd.Flags().StringVar(&f.nodeImage, "node-image", "",
		"kind's node `IMAGE` (default $KIND_NODE_IMAGE, then kind's own)")
	cmd.Flags().BoolVar(&f.keep, "keep", false, "leave the kind cluster running, for the next run to reuse")
	completeWith(cmd, "cluster", embeddedCluster, kindCluster)
}

func (f *clusterFlags) validate() error {
	switch {
	case f.name != embeddedCluster && f.name != kindCluster:
		return result.BadInput("", 0, "--cluster: unknown cluster %q: use embedded or kind", f.name)
	case f.name == embeddedCluster && (f.keep || f.nodeImage != ""):
		return result.BadInput("", 0,
			"--keep and --node-image need --cluster kind: the embedded cluster ends with the process")
	}
	return nil
}

func (f *clusterFlags) options() provider.Options {
	return provider.Options{Kind: f.name == kindCluster, NodeImage: f.nodeImage, Keep: f.keep}
}
