package runner

import "context"

// fallible is a cluster that knows when its control plane has failed.
type fallible interface {
	UntilFailure(ctx context.Context) (context.Context, context.CancelFunc)
}

// untilFailure runs work until the cluster fails, and then returns that failure in place of whatever it caused.
func untilFailure(ctx context.Context, cluster Cluster, work func(context.Context) error) error {
	watched, isFallible := cluster.(fallible)
	if !isFallible {
		return work(ctx)
	}
	running, release := watched.UntilFailure(ctx)
	defer release()
	err := work(running)
	if running.Err() != nil && ctx.Err() == nil {
		return context.Cause(running)
	}
	return err
}
