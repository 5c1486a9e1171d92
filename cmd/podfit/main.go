// Command podfit says where the pods of a chart, a kustomization or a manifest will land, and whether they should.
package main

import (
	"context"
	"io"
	"os"
	"os/signal"
	"syscall"
	"time"

	_ "github.com/podfit/podfit/cmd/podfit/early" // starts the process that renders
)

// repeatGrace is how long further signals count as the first: a parent process often forwards the one that the
// terminal has already sent. After it, another signal ends podfit without waiting for the clean-up.
const repeatGrace = 2 * time.Second

func main() {
	// With a listener, a write to a closed pipe is an error, and the process lives to clean up.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	context.AfterFunc(ctx, func() { time.AfterFunc(repeatGrace, stop) })
	os.Exit(run(ctx, os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}

// interruptibleReader gives up a blocked read when its context ends, so that Ctrl-C stops `podfit check -`.
type interruptibleReader struct {
	ctx    context.Context
	source io.Reader
}

func (r interruptibleReader) Read(p []byte) (int, error) {
	if err := r.ctx.Err(); err != nil {
		return 0, err
	}
	// An abandoned read must not write to the caller's buffer.
	buffer := make([]byte, len(p))
	var n int
	done := make(chan error, 1)
	go func() {
		var err error
		n, err = r.source.Read(buffer)
		done <- err
	}()
	select {
	case err := <-done:
		return copy(p, buffer[:n]), err
	case <-r.ctx.Done():
		return 0, r.ctx.Err()
	}
}
