package result

import (
	"errors"
	"fmt"
)

// InputError is a fault in what the user gave. Every other error is the environment's.
type InputError struct {
	File    string `json:"file,omitempty"`
	Line    int    `json:"line,omitempty"`
	Message string `json:"message"`
	// Outage is set if the input could not be read for ErrOutage. The run goes on, but its status is the environment's.
	Outage bool `json:"-"`
}

// ErrOutage marks a download that the environment made fail, such as one from a repository that cannot be reached.
var ErrOutage = errors.New("the download failed")

// Is lets ErrOutage be found through an InputError.
func (e *InputError) Is(target error) bool { return e.Outage && errors.Is(ErrOutage, target) }

// Because returns a new InputError, marked if its cause is an outage.
func Because(cause, fresh error) error {
	if bad, isBadInput := errors.AsType[*InputError](fresh); isBadInput {
		bad.Outage = errors.Is(cause, ErrOutage)
	}
	return fresh
}

// BadInput makes an InputError. File may be empty, and line 0.
func BadInput(file string, line int, format string, args ...any) error {
	return &InputError{File: file, Line: line, Message: fmt.Sprintf(format, args...)}
}

func (e *InputError) Error() string {
	switch {
	case e.File == "":
		return e.Message
	case e.Line == 0:
		return e.File + ": " + e.Message
	}
	return fmt.Sprintf("%s:%d: %s", e.File, e.Line, e.Message)
}

// IsBadInput reports whether err is, wraps or joins an InputError.
func IsBadInput(err error) bool {
	_, found := errors.AsType[*InputError](err)
	return found
}

// InputErrors lists every InputError that err is, wraps or joins.
func InputErrors(err error) []InputError {
	switch wrapper := err.(type) { //nolint:errorlint // This walks the tree itself, to find every leaf.
	case *InputError:
		return []InputError{*wrapper}
	case interface{ Unwrap() error }:
		return InputErrors(wrapper.Unwrap())
	case interface{ Unwrap() []error }:
		var all []InputError
		for _, inner := range wrapper.Unwrap() {
			all = append(all, InputErrors(inner)...)
		}
		return all
	}
	return nil
}
