package render

import (
	"cmp"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	"helm.sh/helm/v4/pkg/chart/common"

	"github.com/podfit/podfit/internal/model/result"
	"github.com/podfit/podfit/internal/model/yamldoc"
	"github.com/podfit/podfit/internal/source/render/worker"
	"github.com/podfit/podfit/internal/source/render/worker/launch"
)

// child loads and renders all charts and kustomizations. Neither Go's templates nor kustomize can be interrupted, so
// only a process can be held to limits.
var child = worker.New[request, answer](launch.Renderer,
	worker.Limits{Time: maxRenderTime, Memory: maxRenderMemory, Stack: maxRenderStack})

//nolint:gochecknoinits // Only init runs before the tests of a program that imports the harness.
func init() {
	// Values keep their Go types, which templates can tell apart.
	for _, value := range []any{map[string]any{}, []any{}, common.Values{}} {
		gob.Register(value)
	}
	child.Serve(serve)
}

// ErrChild marks a failure of the process that renders. It is the environment's fault, not the input's.
var ErrChild = worker.ErrFailed

// Anticipate starts the child process if one of the paths may need it, so that it gets ready during other work.
func Anticipate(paths []string) {
	if slices.ContainsFunc(paths, func(p string) bool {
		return isChartDir(p) || isArchiveName(p) || strings.Contains(p, "://") || kustomizationFile(p) != ""
	}) {
		child.Start()
	}
}

type step int

const (
	buildStep step = iota
	loadStep
	renderStep
	outlineStep
	ownAPIsStep
	preparedValuesStep
	preparedRenderStep
)

type request struct {
	Step    step
	Source  origin
	Release release
	// Values are the user's, or for a prepared chart the changes.
	Values map[string]any
	// PreparedID names a prepared chart, and Preparation makes it if the child lacks it.
	PreparedID  uint64
	Preparation *preparation
	// Only lists the templates to render, if Narrow is set.
	Only   []string
	Narrow bool
}

// origin is where a chart or a kustomization is read from.
type origin struct {
	ID uint64
	// Path is its name in reports.
	Path string
	// Dir is an absolute path. A chart without one is in Archive.
	Dir     string
	Archive []byte
}

var lastID atomic.Uint64

func nextID() uint64 { return lastID.Add(1) }

type answer struct {
	// Lacks is set if the request left out something that the child does not have.
	Lacks   bool
	Failure *failure

	Documents  []yamldoc.Document
	ByTemplate map[string][]yamldoc.Document
	Outline    *Outline
	APIs       []string
	Values     map[string]any
	Subcharts  subcharts
}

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

func ask(ctx context.Context, q request) (answer, error) {
	a, err := child.Call(ctx, q.Source.ID, q)
	if limit, passed := errors.AsType[*worker.LimitError](err); passed {
		message := "rendering is " + limit.Error()
		if limit.Stack && limit.At != "" {
			message += ": a tpl or template calls itself without end, or a value contains itself"
		}
		return a, pastLimit{result.BadInput(cmp.Or(limit.At, q.Source.Path), 0, "%s", message)}
	}
	switch {
	case ctx.Err() != nil:
		return a, ctx.Err()
	case err != nil:
		return a, fmt.Errorf("rendering %s: %w", q.Source.Path, err)
	case a.Failure != nil:
		return a, a.Failure
	}
	return a, nil
}

// asBadInput blames the file for what the child reported, unless it names a file of its own.
func asBadInput(file string, err error) error {
	if f, reported := errors.AsType[*failure](err); reported {
		return cmp.Or(f.Unwrap(), result.BadInput(file, 0, "%s", strings.TrimSpace(f.Text)))
	}
	return err
}

// restoreEmpty undoes the one change that gob makes to values: an empty list arrives as nil, which prints as null.
func restoreEmpty(value any) any {
	switch value := value.(type) {
	case common.Values:
		restoreEmpty(map[string]any(value))
	case map[string]any:
		for key, child := range value {
			value[key] = restoreEmpty(child)
		}
	case []any:
		if value == nil {
			return []any{}
		}
		for i, child := range value {
			value[i] = restoreEmpty(child)
		}
	}
	return value
}
