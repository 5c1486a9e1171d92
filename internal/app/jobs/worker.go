package jobs

import (
	"cmp"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"strings"

	kjson "sigs.k8s.io/json"

	"github.com/podfit/podfit/internal/model/result"
	"github.com/podfit/podfit/internal/source/worker/launch"
)

// argument is the only one of a worker.
const argument = "podfit-test-worker"

var errDied = errors.New("its worker process ended")

// Setup tells a worker how to come by the same cases and rules as its parent.
type Setup struct {
	Paths, PolicyDirs, ChartDirs []string
	Run, Shard, ConfigFile       string
	AllowExec, Fetch, ShowsSteps bool
}

// request names a case. File and Title show whether the worker has read the same one.
type request struct {
	Index       int
	File, Title string
}

// event is a step of the case under way, or its end.
type event struct {
	Step   string
	Report *result.Report
	// MaskedMatrix is the case's matrix as JSON, if it holds the value of a Secret.
	MaskedMatrix []byte
	// Err is the environment's, and ends the worker.
	Err string
}

// worker is the parent's side of a worker process, which it starts on first use.
type worker struct {
	setup    Setup
	cmd      *exec.Cmd
	stdin    io.Closer
	requests *gob.Encoder
	events   *gob.Decoder
	stderr   *head
}

// head keeps the start of a stream, where a crash names its cause.
type head []byte

func (h *head) Write(p []byte) (int, error) {
	const limit = 4 << 10
	*h = append(*h, p[:min(len(p), limit-len(*h))]...)
	return len(p), nil
}

func (w *worker) start() error {
	self, err := launch.Executable()
	if err != nil {
		return err
	}
	cmd := exec.Command(self, argument) //nolint:noctx // It ends when its input does, and cleans up first.
	w.stderr = &head{}
	cmd.Stderr = w.stderr
	stdin, err := cmd.StdinPipe()
	if err != nil {
		return err
	}
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	w.cmd, w.stdin, w.requests, w.events = cmd, stdin, gob.NewEncoder(stdin), gob.NewDecoder(stdout)
	_ = w.requests.Encode(w.setup) // if it has died, the first case tells
	return nil
}

func (w *worker) run(ctx context.Context, c request, step func(string)) (*result.Report, error) {
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	if w.cmd == nil {
		if err := w.start(); err != nil {
			return nil, fmt.Errorf("starting a worker process, which --jobs 1 avoids: %w", err)
		}
	}
	stdin := w.stdin
	defer context.AfterFunc(ctx, func() { _ = stdin.Close() })()
	for err := w.requests.Encode(c); err == nil; {
		var e event
		switch err = w.events.Decode(&e); {
		case err != nil:
		case e.Err != "":
			w.stop()
			return nil, cmp.Or(context.Cause(ctx), fmt.Errorf("%w: %s", errDied, e.Err))
		case e.Report != nil:
			if e.MaskedMatrix != nil {
				err = kjson.UnmarshalCaseSensitivePreserveInts(e.MaskedMatrix, &e.Report.Cases[0].Matrix)
			}
			return e.Report, err
		default:
			step(e.Step)
		}
	}
	cmd := w.cmd
	if w.stop(); ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	cause, _, _ := strings.Cut(strings.TrimSpace(string(*w.stderr)), "\n")
	return nil, fmt.Errorf("%w (%s)", errDied, strings.TrimSuffix(cmd.ProcessState.String()+": "+cause, ": "))
}

// stop waits until the process has cleaned up.
func (w *worker) stop() {
	if w.cmd == nil {
		return
	}
	_ = w.stdin.Close()
	for w.events.Decode(&event{}) == nil { //nolint:revive // It must not block on a write.
	}
	_ = w.cmd.Wait() // its cases have told all that matters
	w.cmd = nil
}
