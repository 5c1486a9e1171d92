//go:build unix

package main

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/podfit/podfit/internal/util/tail"
)

var errNoPeer = errors.New("the peer is missing")

// cost is what one run took.
type cost struct{ seconds, megabytes float64 }

type trial func(context.Context) (cost, error)

// inTurn alternates between the trials, so that a busy moment of the machine falls on each, and returns their medians.
func (b *bench) inTurn(ctx context.Context, trials ...trial) ([]cost, error) {
	seconds, megabytes := make([][]float64, len(trials)), make([][]float64, len(trials))
	for range b.rounds {
		for i, run := range trials {
			took, err := run(ctx)
			if err != nil {
				return nil, err
			}
			seconds[i], megabytes[i] = append(seconds[i], took.seconds), append(megabytes[i], took.megabytes)
		}
	}
	medians := make([]cost, len(trials))
	for i := range medians {
		medians[i] = cost{median(seconds[i]), median(megabytes[i])}
	}
	return medians, nil
}

func median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

// command times a program from start to exit. Any other status than the expected ones means that it did other work.
func command(statuses []int, program string, args ...string) trial {
	return func(ctx context.Context) (cost, error) {
		if err := need(program); err != nil {
			return cost{}, err
		}
		cmd := exec.CommandContext(ctx, program, args...)
		output := tail.New(2 << 10)
		cmd.Stdout, cmd.Stderr = output, output
		began := time.Now()
		err := cmd.Run()
		seconds := time.Since(began).Seconds()
		if !slices.Contains(statuses, cmd.ProcessState.ExitCode()) {
			return cost{}, errors.Join(fmt.Errorf("%s %s: status %d\n%s",
				program, strings.Join(args, " "), cmd.ProcessState.ExitCode(), output), err)
		}
		return cost{seconds, peakMegabytes(cmd)}, nil
	}
}

var (
	passes  = []int{0}
	fails   = []int{1}
	verdict = []int{0, 1}
)

func peakMegabytes(cmd *exec.Cmd) float64 {
	usage, _ := cmd.ProcessState.SysUsage().(*syscall.Rusage)
	if runtime.GOOS == "darwin" { // which counts bytes, not kilobytes
		return float64(usage.Maxrss) / (1 << 20)
	}
	return float64(usage.Maxrss) / (1 << 10)
}

func need(programs ...string) error {
	for _, program := range programs {
		if _, err := exec.LookPath(program); err != nil {
			return fmt.Errorf("%w: %s is not on the PATH", errNoPeer, program)
		}
	}
	return nil
}
