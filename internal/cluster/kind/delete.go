package kind

import (
	"errors"
	"fmt"
	"time"

	"sigs.k8s.io/kind/pkg/cluster"
)

const (
	deleteTimeout = 2 * time.Minute
	// emptyListingsNeeded is how many empty listings in a row show that a creation which was cut short has no node
	// still to come: the engine carries on with what it was asked, and does not say what that is.
	emptyListingsNeeded = 15
)

// deletion removes a cluster's nodes and believes only the engine's list. Docker lists a container that it is still
// creating, yet reports success when it is told to remove it, and then starts it.
type deletion struct {
	provider         *cluster.Provider
	name, kubeconfig string
	mayBeCreating    bool
	timeout          time.Duration
}

func (d deletion) run() error {
	var refusal error
	deadline := time.Now().Add(d.timeout)
	for emptyListings := 0; ; time.Sleep(pollInterval) {
		left, err := d.provider.ListNodes(d.name)
		switch {
		case err != nil:
			return withOutput(err)
		case len(left) == 0:
			if emptyListings++; !d.mayBeCreating || emptyListings == emptyListingsNeeded {
				return nil
			}
		case time.Now().After(deadline):
			return errors.Join(fmt.Errorf("the engine still has %s", left), refusal)
		default:
			emptyListings, refusal = 0, withOutput(d.provider.Delete(d.name, d.kubeconfig))
		}
	}
}
