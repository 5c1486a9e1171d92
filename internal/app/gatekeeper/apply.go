package gatekeeper

import (
	"context"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/podfit/podfit/internal/util/progress"
)

const (
	pollInterval = 200 * time.Millisecond
	// schemaLag is how long a constraint's refusal is retried, because an API server or a webhook may still have
	// the old schema of its kind.
	schemaLag = 10 * time.Second
)

// Apply carries the plan out, calls done after each change, and returns once Gatekeeper enforces every constraint.
// It keeps no state but the objects themselves, so a new plan finishes one that was cut short.
func (p *Plan) Apply(ctx context.Context, line *progress.Line, done func(Change)) error {
	defer line.Clear()
	c := p.cluster
	stages := []struct {
		steps []step
		doing string
		do    func(context.Context, step) error
		// writes is unset for a wait, which every object needs, changed or not.
		writes bool
	}{
		{p.syncSets, "applying", c.put, true},
		{p.templates, "applying", c.put, true},
		{p.templates, "waiting for", c.awaitTemplate, false},
		{p.constraints, "applying", c.putConstraint, true},
		{p.constraints, "waiting for", c.awaitConstraint, false},
		{p.removals, "removing", func(ctx context.Context, s step) error { return c.remove(ctx, s.object) }, true},
	}
	for _, stage := range stages {
		for _, s := range stage.steps {
			if stage.writes && s.Verb == "" {
				continue
			}
			line.Set(stage.doing + " " + s.Name)
			if err := stage.do(ctx, s); err != nil {
				return fmt.Errorf("%s %s: %w", stage.doing, s.Name, err)
			}
			if stage.writes {
				line.Clear()
				done(s.Change)
			}
		}
	}
	return nil
}

func (c *Cluster) put(ctx context.Context, s step) error {
	_, err := c.apply(ctx, s.object)
	return err
}

func (c *Cluster) putConstraint(ctx context.Context, s step) error {
	deadline := time.Now().Add(schemaLag)
	return await(ctx, func() (string, error) {
		err := c.put(ctx, s)
		if err != nil && (apierrors.IsNotFound(err) || time.Now().Before(deadline)) {
			return err.Error(), nil
		}
		return "", err
	})
}

// await polls until check has nothing left to wait for. If time runs out, the error says what was missing.
func await(ctx context.Context, check func() (waitingFor string, err error)) error {
	last := "the cluster did not answer"
	err := wait.PollUntilContextCancel(ctx, pollInterval, true, func(ctx context.Context) (bool, error) {
		waitingFor, err := check()
		if err == nil && ctx.Err() == nil {
			last = waitingFor
		}
		return err == nil && waitingFor == "", err
	})
	if err != nil && ctx.Err() != nil {
		return fmt.Errorf("time ran out: %s", last)
	}
	return err
}
