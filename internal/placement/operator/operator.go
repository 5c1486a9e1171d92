// Package operator runs an operator against the test cluster, and follows scheduling fields from its custom resources
// to their pods.
package operator

import (
	"context"
	"errors"
	"fmt"

	"k8s.io/client-go/rest"

	"github.com/podfit/podfit/internal/util/tail"
)

const (
	logBytes = 64 << 10
	logLines = 30
)

// Func is an operator inside the process. It runs until ctx ends.
type Func func(ctx context.Context, config *rest.Config) error

// Operator is a running operator.
type Operator struct {
	log  *tail.Buffer
	stop func()
	done chan struct{}
	err  error // set before done is closed
}

func newOperator() *Operator { return &Operator{log: tail.New(logBytes), done: make(chan struct{})} }

// StartFunc runs an operator in a goroutine.
func StartFunc(ctx context.Context, run Func, config *rest.Config) *Operator {
	o := newOperator()
	ctx, o.stop = context.WithCancel(ctx)
	go func() {
		defer close(o.done)
		o.err = run(ctx, config)
	}()
	return o
}

// Stop ends the operator, and returns once it has ended.
func (o *Operator) Stop() {
	o.stop()
	<-o.done
}

// EarlyExit is an error if the operator has ended by itself.
func (o *Operator) EarlyExit() error {
	select {
	case <-o.done:
		if o.err == nil {
			return errors.New("the operator exited early, with no error")
		}
		return fmt.Errorf("the operator exited early: %w", o.err)
	default:
		return nil
	}
}

// Log is the end of what the operator has printed.
func (o *Operator) Log() string { return o.log.Lines(logLines) }
