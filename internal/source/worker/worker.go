// Package worker runs a function in a child process of the same binary, where it can be limited and stopped.
package worker

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"
)

// ErrFailed marks a child that could not be started, or that ended for a reason other than its input.
var ErrFailed = errors.New("the child process failed")

// failure is ErrFailed, with a cause.
type failure struct{ error }

func (f failure) Unwrap() error { return f.error }

func (failure) Is(target error) bool { return target == ErrFailed }

func failed(format string, args ...any) error { return failure{fmt.Errorf(format, args...)} }

// Limits bound a child. Time is for one call, Stack for one goroutine, and Memory for the whole process.
type Limits struct {
	Time          time.Duration
	Memory, Stack int
}

// LimitError says that a call passed a limit.
type LimitError struct {
	// Limit has its unit, as in "30s".
	Limit string
	// Stack is set if the limit is that on the stack.
	Stack bool
	// At is the last place that the call reported, if any.
	At string
}

func (e *LimitError) Error() string { return "past the limit of " + e.Limit }

// Handler answers a request in the child. It may report where it is, for the error of a call that passes a limit.
type Handler[Q, A any] func(request Q, at func(place string)) A

// Worker keeps one child at a time, which serves several calls at once. So the memory limit holds for them together.
// Requests and answers cross as gobs.
type Worker[Q, A any] struct {
	Limits
	// name is the child's only argument.
	name string
	// turns has one for each call. A call that must run alone takes them all.
	turns *semaphore.Weighted

	lock    sync.Mutex
	current *process
}

// allTurns keeps the child busy, and yet keeps calls from slowing each other until they pass the limits.
var allTurns = int64(2 * runtime.GOMAXPROCS(0))

// New makes a worker. It starts no process yet.
func New[Q, A any](name string, limits Limits) *Worker[Q, A] {
	return &Worker[Q, A]{Limits: limits, name: name, turns: semaphore.NewWeighted(allTurns)}
}

// Start starts the child without waiting for it, so that it is ready by the first call.
func (w *Worker[Q, A]) Start() {
	go w.process(false) //nolint:errcheck // The first call tries again, and reports.
}

// process returns the running child, or with fresh a new one. The one before it has always ended.
func (w *Worker[Q, A]) process(fresh bool) (p *process, err error) {
	w.lock.Lock()
	defer w.lock.Unlock()
	if w.current != nil && (fresh || w.current.isEnding()) {
		w.current.stop()
		w.current = nil
	}
	if w.current == nil {
		w.current, err = start(w.name)
	}
	return w.current, err
}

// Call has the child answer a request. Requests with the same source may share what the child keeps for them.
//
// A call is blamed for the child's end only if the child served no other source, and no other call meanwhile.
// Otherwise it is repeated alone in a new child.
func (w *Worker[Q, A]) Call(ctx context.Context, source uint64, request Q) (A, error) {
	for alone := false; ; {
		answer, err := w.attempt(ctx, source, request, alone)
		switch {
		case errors.Is(err, errUnclear):
			alone = true
		case !errors.Is(err, errStopped):
			return answer, err
		}
	}
}

var (
	errStopped = errors.New("the child was stopped for another call")
	errUnclear = errors.New("the child ended, maybe for another call")
)

func (w *Worker[Q, A]) attempt(ctx context.Context, source uint64, request Q, alone bool) (none A, err error) {
	turns := int64(1)
	if alone {
		turns = allTurns
	}
	if err := w.turns.Acquire(ctx, turns); err != nil {
		return none, err
	}
	defer w.turns.Release(turns)
	p, err := w.process(alone)
	if err == nil {
		err = p.awaitReady(ctx)
	}
	if err != nil {
		return none, err
	}

	id, state := p.begin(source)
	defer p.finish(id)
	var reply Envelope[A]
	done := make(chan error, 1)
	go func() { done <- p.client.Call(method, Envelope[Q]{id, request}, &reply) }()
	select {
	case err = <-done:
	case <-ctx.Done():
		p.stop()
		return none, ctx.Err()
	case <-time.After(w.Time):
		p.stop()
		return none, &LimitError{Limit: w.Time.String(), At: state.at}
	}
	if err == nil {
		return reply.Body, nil
	}

	p.kill()
	limit := p.passedLimit(w.Limits)
	switch {
	case limit != nil && p.servedOnly(state):
		limit.At = state.at
		return none, limit
	case limit == nil && p.stopped.Load():
		return none, errStopped
	case !alone:
		return none, errUnclear
	}
	return none, failed("the child process ended (%s): %w", p.describeEnd(), err)
}
