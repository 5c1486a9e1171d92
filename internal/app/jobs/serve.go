package jobs

import (
	"context"
	"encoding/gob"
	"encoding/json"
	"fmt"
	"os"
	"os/signal"
	"reflect"
	"sync"
	"syscall"

	"github.com/podfit/podfit/internal/app/provider"
	"github.com/podfit/podfit/internal/app/runner"
	"github.com/podfit/podfit/internal/model/result"
	"github.com/podfit/podfit/internal/model/suite"
	"github.com/podfit/podfit/internal/util/progress"
)

// Opener returns the cases and the runner that a Setup stands for.
type Opener func(context.Context, Setup) ([]suite.Case, *runner.Runner, error)

// Serve returns at once, except in a worker process, where it runs cases until its input ends. Call it from an init
// function, so that neither main nor a test runs in a worker.
func Serve(open Opener) {
	if len(os.Args) != 2 || os.Args[1] != argument {
		return
	}
	// The terminal signals the parent too, which then ends the input. The system does that if the parent dies.
	signal.Notify(make(chan os.Signal, 1), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGPIPE)
	events, sending := gob.NewEncoder(os.Stdout), sync.Mutex{}
	os.Stdout = os.Stderr
	send := func(e event) {
		sending.Lock()
		defer sending.Unlock()
		_ = events.Encode(e) // without a parent, the input ends too
	}
	var serving sync.WaitGroup
	serving.Go(func() { // during init, this goroutine is tied to a thread, which makes each switch to it slow
		if err := serve(open, gob.NewDecoder(os.Stdin), send); err != nil {
			send(event{Err: err.Error()})
		}
	})
	serving.Wait()
	os.Exit(0)
}

func serve(open Opener, input *gob.Decoder, send func(event)) error {
	var setup Setup
	if err := input.Decode(&setup); err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	requests := make(chan request, 1)
	go func() {
		defer close(requests)
		defer cancel()
		for {
			var next request
			if input.Decode(&next) != nil {
				return
			}
			requests <- next
		}
	}()
	cluster := provider.Open(ctx, provider.Options{}, nil, nil)
	defer cluster.Close(context.WithoutCancel(ctx)) //nolint:errcheck // The next run clears what is left.
	cases, r, err := open(ctx, setup)
	if err != nil {
		return err
	}
	if setup.ShowsSteps {
		ctx = progress.WithListener(ctx, func(step string) { send(event{Step: step}) })
	}
	series := r.Series(cluster.Get)
	for next := range requests {
		if next.Index >= len(cases) || cases[next.Index].File != next.File ||
			result.Title(cases[next.Index].Name, cases[next.Index].Matrix) != next.Title {
			return fmt.Errorf("%s changed while it was being run", next.File)
		}
		report, err := series.Run(ctx, cases[next.Index])
		if err != nil {
			return err
		}
		done := event{Report: report}
		if matrix := report.Cases[0].Matrix; !reflect.DeepEqual(matrix, cases[next.Index].Matrix) {
			if done.MaskedMatrix, err = json.Marshal(matrix); err != nil {
				return err
			}
		}
		report.Cases[0].Matrix = nil // gob cannot carry every value, and the parent has it
		send(done)
	}
	return nil
}
