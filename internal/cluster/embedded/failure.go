package embedded

import (
	"context"
	"fmt"

	"go.uber.org/zap/zapcore"
)

// failure is the fatal error of one control plane, once there is one. What has failed may hold its locks for good, so
// from then on nothing waits for it.
type failure struct {
	happened context.Context
	cancel   context.CancelCauseFunc
}

func newFailure() *failure {
	happened, cancel := context.WithCancelCause(context.Background())
	return &failure{happened, cancel}
}

// set keeps the first cause.
func (f *failure) set(cause error) { f.cancel(fmt.Errorf("the embedded cluster stopped: %w", cause)) }

func (f *failure) err() error { return context.Cause(f.happened) }

// bound returns a context that also ends with the failure as its cause.
func (f *failure) bound(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancelCause(ctx)
	unlink := context.AfterFunc(f.happened, func() { cancel(f.err()) })
	return ctx, func() {
		unlink()
		cancel(nil)
	}
}

// OnWrite takes the place of etcd's exit. It never returns, as etcd does not expect it to.
func (f *failure) OnWrite(entry *zapcore.CheckedEntry, fields []zapcore.Field) {
	cause := fmt.Errorf("etcd: %s", entry.Message)
	for _, field := range fields {
		if err, isError := field.Interface.(error); isError {
			cause = fmt.Errorf("%w: %w", cause, err)
		}
	}
	f.set(cause)
	select {}
}

// unlessFailed returns what work does, or abandons it at a failure.
func unlessFailed[T any](f *failure, work func() (T, error)) (value T, err error) {
	if err := f.err(); err != nil {
		return value, err
	}
	type outcome struct {
		value T
		err   error
	}
	done := make(chan outcome, 1)
	go func() {
		value, err := work()
		done <- outcome{value, err}
	}()
	select {
	case o := <-done:
		return o.value, o.err
	case <-f.happened.Done():
		return value, f.err()
	}
}

// do is unlessFailed for work with no value.
func (f *failure) do(work func() error) error {
	_, err := unlessFailed(f, func() (struct{}, error) { return struct{}{}, work() })
	return err
}
