package render

import (
	"cmp"
	"errors"
	"strings"

	"github.com/podfit/podfit/internal/model/result"
	"github.com/podfit/podfit/internal/source/worker"
)

var (
	// ErrLimit marks a render that was stopped at a limit.
	ErrLimit = errors.New("past the limit")
	// ErrChild marks a failure of the process that renders. It is the environment's fault, not the input's.
	ErrChild = worker.ErrFailed
)

// failure is an error on its way to the parent.
type failure struct {
	Text     string
	Input    *result.InputError
	Declined bool
}

func (f *failure) Error() string { return f.Text }

func (f *failure) Unwrap() error {
	switch {
	case f.Input == nil:
		return nil
	case f.Declined:
		return declined{f.Input}
	}
	return f.Input
}

// pastLimit is bad input that is also ErrLimit.
type pastLimit struct{ error }

func (p pastLimit) Unwrap() error { return p.error }

func (pastLimit) Is(target error) bool { return target == ErrLimit }

type declined struct{ error }

func (d declined) Unwrap() error { return d.error }

// Decline marks the error of a chart that rejects its values on purpose.
func Decline(err error) error { return declined{err} }

// Declined reports whether a chart rejected its values on purpose: by its schema, or with fail or required.
func Declined(err error) bool {
	_, found := errors.AsType[declined](err)
	return found
}

// AsBadInput puts what the child reported at file, unless it names a file of its own.
func AsBadInput(file string, err error) error {
	if f, reported := errors.AsType[*failure](err); reported {
		return cmp.Or(f.Unwrap(), result.BadInput(file, 0, "%s", strings.TrimSpace(f.Text)))
	}
	return err
}
