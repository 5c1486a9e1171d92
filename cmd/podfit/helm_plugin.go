package main

import (
	"os"

	"github.com/spf13/cobra"
)

// adaptToHelm makes podfit behave as `helm podfit` when Helm has started it as a plugin. Helm keeps --namespace for
// itself and passes the value in the environment, so without this the flag would be dropped in silence.
func adaptToHelm(root *cobra.Command) {
	if os.Getenv("HELM_PLUGIN_NAME") != "podfit" {
		return
	}
	root.Annotations = map[string]string{cobra.CommandDisplayNameAnnotation: "helm podfit"}
	root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error {
		flag, namespace := cmd.Flags().Lookup("namespace"), os.Getenv("HELM_NAMESPACE")
		if flag == nil || flag.Changed || namespace == "" {
			return nil
		}
		return flag.Value.Set(namespace)
	}
}
