// Package render runs Helm and kustomize in child processes. Neither Go's templates nor kustomize can be interrupted,
// so only a process can be held to limits.
package render

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/podfit/podfit/internal/model/result"
	"github.com/podfit/podfit/internal/model/yamldoc"
	"github.com/podfit/podfit/internal/source/worker"
)

// limits are far above real use. The one on the stack stops a tpl that calls itself, which Helm does not.
// Helm's 1,000 levels of include fit.
var limits = worker.Limits{Time: 30 * time.Second, Memory: 2 << 30, Stack: 16 << 20}

// Child is a process that gives an answer A to each request Q.
type Child[Q, A any] struct{ *worker.Worker[Q, reply[A]] }

type reply[A any] struct {
	Answer  A
	Failure *failure
}

// NewChild describes the process that has name as its only argument. The first request starts it.
func NewChild[Q, A any](name string) Child[Q, A] {
	return Child[Q, A]{worker.New[Q, reply[A]](name, limits)}
}

// Serve returns at once, except in the child. Call it from an init function of the package that renders: Go runs that
// as soon as the package's imports are ready, so the child does not wait for the rest of the program.
func (c Child[Q, A]) Serve(handle func(q Q, at func(file string)) (A, error)) {
	c.Worker.Serve(func(q Q, at func(string)) (r reply[A]) {
		defer func() {
			if cause := recover(); cause != nil {
				r.Failure = &failure{Text: fmt.Sprintf("rendering failed: %v", cause)}
			}
		}()
		answer, err := handle(q, at)
		if err != nil {
			input, _ := errors.AsType[*result.InputError](err)
			return reply[A]{Failure: &failure{Text: err.Error(), Input: input, Declined: Declined(err)}}
		}
		return reply[A]{Answer: answer}
	})
}

// Ask sends a request about the source that has this id and path.
func (c Child[Q, A]) Ask(ctx context.Context, id uint64, path string, q Q) (A, error) {
	r, err := c.Call(ctx, id, q)
	if limit, passed := errors.AsType[*worker.LimitError](err); passed {
		message := "rendering is " + limit.Error()
		if limit.Stack && limit.At != "" {
			message += ": a tpl or template calls itself without end, or a value contains itself"
		}
		return r.Answer, pastLimit{result.BadInput(cmp.Or(limit.At, path), 0, "%s", message)}
	}
	switch {
	case ctx.Err() != nil:
		return r.Answer, ctx.Err()
	case err != nil:
		return r.Answer, fmt.Errorf("rendering %s: %w", path, err)
	case r.Failure != nil:
		return r.Answer, r.Failure
	}
	return r.Answer, nil
}

var lastID atomic.Uint64

// NextID returns a number that no other source has.
func NextID() uint64 { return lastID.Add(1) }

// CheckOutputSize holds a render to the limit of a file, since the parent will decode it like one.
func CheckOutputSize(docs []yamldoc.Document) error {
	size := 0
	for _, doc := range docs {
		if size += len(doc.YAML); size > yamldoc.MaxBytes {
			return doc.BadInput(0, "the output is past the limit of %d MiB", yamldoc.MaxBytes>>20)
		}
	}
	return nil
}
