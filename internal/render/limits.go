package render

import (
	"context"
	"errors"
	"fmt"
	"runtime/metrics"
	"time"
)

// The limits on input. Each is far above real use; docs/check.md states them.
const (
	maxFileBytes    = 128 << 20
	maxSequence     = 1_000_000 // of until and untilStep in a template
	maxRenderTime   = 30 * time.Second
	maxRenderMemory = 2 << 30
	maxPullTime     = 2 * time.Minute
)

// ErrLimit marks a render that was abandoned. It is still running, so the caller should not repeat it.
var ErrLimit = errors.New("past the limit")

// bounded runs a render until it ends or passes a limit. Neither Go templates nor kustomize can be interrupted, so
// past a limit the work is abandoned, not stopped.
func bounded[T any](ctx context.Context, limit time.Duration, work func() (T, error)) (T, error) {
	type outcome struct {
		value T
		err   error
	}
	var none T
	if err := ctx.Err(); err != nil {
		return none, err
	}
	done := make(chan outcome, 1)
	go func() {
		defer func() {
			if cause := recover(); cause != nil {
				done <- outcome{err: fmt.Errorf("rendering failed: %v", cause)}
			}
		}()
		value, err := work()
		done <- outcome{value, err}
	}()

	ceiling := heapBytes() + maxRenderMemory
	deadline := time.After(limit)
	tick := time.Tick(50 * time.Millisecond)
	for {
		select {
		case out := <-done:
			return out.value, out.err
		case <-ctx.Done():
			return none, ctx.Err()
		case <-deadline:
			return none, fmt.Errorf("rendering is %w of %s", ErrLimit, limit)
		case <-tick:
			if heapBytes() > ceiling {
				return none, fmt.Errorf("rendering is %w of %d GiB of memory", ErrLimit, maxRenderMemory>>30)
			}
		}
	}
}

func heapBytes() uint64 {
	sample := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}
