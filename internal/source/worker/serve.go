package worker

import (
	"fmt"
	"io"
	"log"
	"net/rpc"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

const (
	method = "Worker.Answer"
	// greeting is the last that a child prints before its answers.
	greeting = "worker ready\n"
	// placePrefix starts a line of the error stream that says where a call is.
	placePrefix = "worker at "
	// ballastBytes of memory that is never touched spare the collector its many early rounds.
	ballastBytes = 64 << 20
)

// Envelope carries a request or an answer. It is exported for net/rpc.
type Envelope[T any] struct {
	ID   uint64
	Body T
}

// Serve returns at once, except in the worker's child, where it answers requests until the parent ends.
// Call it from an init function, so that neither main nor a test runs in the child.
func (w *Worker[Q, A]) Serve(handle Handler[Q, A]) {
	if len(os.Args) != 2 || os.Args[1] != w.name {
		return
	}
	stdout, stderr := os.Stdout, os.Stderr
	// Libraries print warnings, and offer no way to stop them. A write to a nil file only fails.
	os.Stdout, os.Stderr = nil, nil
	log.SetOutput(io.Discard)
	_ = os.Chdir(string(os.PathSeparator)) // Windows cannot remove a folder that a process is in

	debug.SetMaxStack(w.Stack)
	debug.SetMemoryLimit(int64(w.Memory) / 4 * 3) // so that garbage does not count
	debug.SetGCPercent(100)
	ballast := make([]byte, ballastBytes)
	limitMemory(w.Memory)

	server := rpc.NewServer()
	if err := server.RegisterName("Worker", &service[Q, A]{handle, stderr, w.Memory}); err != nil {
		panic(err)
	}
	_, _ = io.WriteString(stdout, greeting) // if the parent is gone, the first read tells
	// During init, this goroutine is tied to a thread, which makes each switch to it slow.
	done := make(chan struct{})
	go func() {
		defer close(done)
		server.ServeConn(pipes{lifeline{os.Stdin}, stdout})
	}()
	<-done
	runtime.KeepAlive(ballast)
	os.Exit(0)
}

// lifeline ends the child when its input ends, without waiting for its calls. The system closes that pipe however
// the parent dies.
type lifeline struct{ io.Reader }

func (l lifeline) Read(p []byte) (int, error) {
	n, err := l.Reader.Read(p)
	if err != nil {
		os.Exit(0)
	}
	return n, nil
}

type service[Q, A any] struct {
	handle Handler[Q, A]
	stderr io.Writer
	memory int
}

// Answer is the method that the parent calls.
func (s *service[Q, A]) Answer(request Envelope[Q], reply *Envelope[A]) error {
	done := make(chan struct{})
	defer close(done)
	go s.watchMemory(done)
	reply.Body = s.handle(request.Body, func(place string) {
		_, _ = fmt.Fprintf(s.stderr, "%s%d %s\n", placePrefix, request.ID, place) // only an error's detail is lost
	})
	return nil
}

// watchMemory holds the limit where the system does not. It acts a little early, as memory grows between two looks.
func (s *service[Q, A]) watchMemory(done <-chan struct{}) {
	samples := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
	for tick := time.Tick(10 * time.Millisecond); ; {
		select {
		case <-done:
			return
		case <-tick:
		}
		metrics.Read(samples)
		if samples[0].Value.Uint64()-samples[1].Value.Uint64() > uint64(s.memory)/16*15 {
			_, _ = fmt.Fprintln(s.stderr, "fatal error: out of memory") // the runtime's own words
			os.Exit(2)
		}
	}
}
