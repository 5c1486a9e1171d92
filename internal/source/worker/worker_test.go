package worker

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const childName = "test-worker"

var testLimits = Limits{Time: 5 * time.Minute, Memory: 512 << 20, Stack: 1 << 20}

// newWorker's child does what the request says, and answers with its process id.
func newWorker(t *testing.T) *Worker[string, int] {
	w := New[string, int](childName, testLimits)
	t.Cleanup(func() {
		if w.current != nil {
			w.current.stop()
		}
	})
	return w
}

func TestMain(m *testing.M) {
	if len(os.Args) == 2 && os.Args[1] == childName {
		fmt.Print("another package's\nnoise")
	}
	New[string, int](childName, testLimits).Serve(obey)
	os.Exit(m.Run())
}

var (
	hoard [][]byte
	// patient is set in the first child of a test, where "wait" never ends.
	patient = os.Getenv("WORKER_TEST_WAIT") != ""
)

func obey(order string, at func(string)) int {
	at("in " + order)
	switch order {
	case "spin":
		for {
			runtime.Gosched()
		}
	case "wait":
		if patient {
			time.Sleep(time.Hour)
		}
	case "keep":
		hoard = append(hoard, make([]byte, 200<<20))
	case "grow":
		for {
			hoard = append(hoard, make([]byte, 1<<20))
		}
	case "leap":
		hoard = append(hoard, make([]byte, 1<<30))
		time.Sleep(time.Hour)
	case "recurse":
		return recurse(0)
	case "exit":
		os.Exit(7)
	}
	return os.Getpid()
}

func recurse(depth int) int {
	if depth < 0 {
		return 0
	}
	return recurse(depth+1) + 1
}

// awaitPlace returns once a call has reached the child.
func awaitPlace(t *testing.T, w *Worker[string, int], place string) *process {
	t.Helper()
	p, err := w.process(false)
	require.NoError(t, err)
	require.Eventually(t, func() bool {
		p.lock.Lock()
		defer p.lock.Unlock()
		for _, c := range p.calls {
			if c.at == place {
				return true
			}
		}
		return false
	}, testLimits.Time, time.Millisecond)
	return p
}

func TestOneChildServesEveryCall(t *testing.T) {
	w := newWorker(t)
	first, err := w.Call(t.Context(), 1, "")
	require.NoError(t, err)
	second, err := w.Call(t.Context(), 2, "")
	require.NoError(t, err)
	assert.Equal(t, first, second)
	assert.NotEqual(t, os.Getpid(), first)
}

func TestARunawayIsStoppedAndTheNextCallServed(t *testing.T) {
	for order, want := range map[string]string{
		"grow": "512 MiB of memory", "leap": "512 MiB of memory", "recurse": "1 MiB of stack", "spin": "50ms",
	} {
		t.Run(order, func(t *testing.T) {
			w := newWorker(t)
			if order == "spin" {
				w.Time = 50 * time.Millisecond
			}
			_, err := w.Call(t.Context(), 1, order)
			var limit *LimitError
			require.ErrorAs(t, err, &limit)
			assert.Equal(t, want, limit.Limit)
			if order != "spin" { // which a busy machine may not have begun
				assert.Equal(t, "in "+order, limit.At)
			}
			assert.NotNil(t, w.current.state, "the child has ended")

			w.Time = testLimits.Time
			_, err = w.Call(t.Context(), 2, "")
			require.NoError(t, err)
		})
	}
}

func TestACallBesideARunawayIsNotBlamed(t *testing.T) {
	for _, order := range []string{"grow", "recurse", "spin"} {
		t.Run(order, func(t *testing.T) {
			w := newWorker(t)
			var calls sync.WaitGroup
			defer calls.Wait()
			t.Setenv("WORKER_TEST_WAIT", "yes")
			calls.Go(func() {
				_, err := w.Call(t.Context(), 1, "wait")
				assert.NoError(t, err)
			})
			awaitPlace(t, w, "in wait")
			t.Setenv("WORKER_TEST_WAIT", "")

			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			ended := make(chan error)
			go func() {
				_, err := w.Call(ctx, 2, order)
				ended <- err
			}()
			if order == "spin" {
				awaitPlace(t, w, "in spin")
				cancel()
				require.ErrorIs(t, <-ended, context.Canceled)
			} else {
				require.ErrorAs(t, <-ended, new(*LimitError))
			}
		})
	}
}

func TestASourceIsNotChargedForWhatOthersLeft(t *testing.T) {
	w := newWorker(t)
	for source := range uint64(4) {
		_, err := w.Call(t.Context(), source, "keep")
		require.NoError(t, err)
	}
}

func TestAChildThatEndsForNoLimitIsNoFaultOfTheInput(t *testing.T) {
	w := newWorker(t)
	_, err := w.Call(t.Context(), 1, "exit")
	require.ErrorIs(t, err, ErrFailed)
	require.ErrorContains(t, err, "exit status 7")

	_, err = New[string, int]("-no-such-flag", testLimits).Call(t.Context(), 1, "")
	require.ErrorIs(t, err, ErrFailed)
	require.ErrorContains(t, err, "failed to start")
}

func TestAChildThatWasKilledIsReplaced(t *testing.T) {
	w := newWorker(t)
	first, err := w.Call(t.Context(), 1, "")
	require.NoError(t, err)
	require.NoError(t, w.current.child.Kill())
	second, err := w.Call(t.Context(), 1, "")
	require.NoError(t, err)
	assert.NotEqual(t, first, second)
}

func TestABusyChildEndsWithItsParent(t *testing.T) {
	const asParent = "WORKER_TEST_PARENT"
	if os.Getenv(asParent) != "" {
		w := newWorker(t)
		go w.Call(t.Context(), 1, "spin") //nolint:errcheck // It never returns.
		fmt.Println(awaitPlace(t, w, "in spin").child.Pid)
		time.Sleep(testLimits.Time)
	}
	if runtime.GOOS != "linux" {
		t.Skip("it reads /proc")
	}
	parent := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	parent.Env = append(os.Environ(), asParent+"=1")
	output, err := parent.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, parent.Start())
	var pid int
	_, err = fmt.Fscanln(bufio.NewReader(output), &pid)
	require.NoError(t, err)
	isRunning := func() bool {
		_, err := os.Readlink(fmt.Sprintf("/proc/%d/exe", pid)) // a zombie has none
		return err == nil
	}
	require.True(t, isRunning())

	require.NoError(t, parent.Process.Kill())
	require.Error(t, parent.Wait())
	require.Eventually(t, func() bool { return !isRunning() }, testLimits.Time, time.Millisecond)
}
