// Package profile is the one configuration of the scheduler, for the one that runs and for the filters of a proof.
package profile

import (
	"fmt"

	"k8s.io/kubernetes/pkg/scheduler/apis/config"
	"k8s.io/kubernetes/pkg/scheduler/apis/config/latest"
)

// Default returns a new copy of kube-scheduler's default profile.
func Default() (config.KubeSchedulerProfile, error) {
	defaults, err := latest.Default()
	if err != nil {
		return config.KubeSchedulerProfile{}, fmt.Errorf("reading the scheduler's defaults: %w", err)
	}
	return defaults.Profiles[0], nil
}
