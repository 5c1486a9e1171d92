package worker

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net/rpc"
	"os"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/podfit/podfit/internal/source/worker/launch"
)

// maxStartTime is far above what a start takes on a busy machine.
const maxStartTime = time.Minute

// process is the parent's side of one child.
type process struct {
	child *launch.Child
	// client is set once ready is closed.
	client       *rpc.Client
	ready, ended chan struct{}
	// stopped is set if the parent ended it on purpose, and killed if the parent ended it at all.
	stopped, killed atomic.Bool
	// fatal is the line with which it gave up. It and state may be read once ended is closed.
	fatal string
	state *os.ProcessState

	lock    sync.Mutex
	calls   map[uint64]*call
	lastID  uint64
	source  uint64
	isMixed bool
}

// call is a request that has no answer yet.
type call struct {
	// at may be read once the process has ended.
	at         string
	hadCompany bool
}

// pipes joins a child's standard input and output.
type pipes struct {
	io.Reader
	io.WriteCloser
}

func start(name string) (*process, error) {
	child, err := launch.Start(name)
	if err != nil {
		return nil, failed("the child process failed to start: %w", err)
	}
	p := &process{child: child, ready: make(chan struct{}), ended: make(chan struct{}), calls: map[uint64]*call{}}
	go func() {
		// In a user's test binary, other packages may print before the child takes over.
		for output := bufio.NewReader(child.Stdout); ; {
			line, err := output.ReadString('\n')
			if err != nil {
				return
			}
			if strings.HasSuffix(line, greeting) {
				p.client = rpc.NewClient(pipes{output, child.Stdin})
				close(p.ready)
				return
			}
		}
	}()
	go func() {
		defer close(p.ended)
		p.listen(child.Stderr)
		p.state, _ = child.Wait() // only an error's detail is lost
		child.Close()
	}()
	return p, nil
}

var fatalLine = regexp.MustCompile(`^(fatal error|panic|runtime/cgo): `)

// listen reads the child's error stream to its end.
func (p *process) listen(stderr io.Reader) {
	for lines := bufio.NewReader(stderr); ; {
		line, err := lines.ReadString('\n')
		if err != nil {
			return
		}
		line = strings.TrimSpace(line)
		if report, isReport := strings.CutPrefix(line, placePrefix); isReport {
			number, place, _ := strings.Cut(report, " ")
			id, _ := strconv.ParseUint(number, 10, 64) // no call has the id 0
			p.lock.Lock()
			if c := p.calls[id]; c != nil {
				c.at = place
			}
			p.lock.Unlock()
		} else if p.fatal == "" && fatalLine.MatchString(line) {
			p.fatal = line
		}
	}
}

func (p *process) awaitReady(ctx context.Context) error {
	select {
	case <-p.ready:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	case <-p.ended:
	case <-time.After(maxStartTime):
		p.kill()
	}
	select {
	case <-p.ready: // the call finds out why it ended
		return nil
	default:
		return failed("the child process failed to start (%s)", p.describeEnd())
	}
}

func (p *process) begin(source uint64) (uint64, *call) {
	p.lock.Lock()
	defer p.lock.Unlock()
	p.isMixed = p.isMixed || p.lastID > 0 && p.source != source
	p.source = source
	for _, other := range p.calls {
		other.hadCompany = true
	}
	p.lastID++
	c := &call{hadCompany: len(p.calls) > 0}
	p.calls[p.lastID] = c
	return p.lastID, c
}

func (p *process) finish(id uint64) {
	p.lock.Lock()
	defer p.lock.Unlock()
	delete(p.calls, id)
}

// servedOnly reports whether all that the child held was for this call and its source.
func (p *process) servedOnly(c *call) bool {
	p.lock.Lock()
	defer p.lock.Unlock()
	return !c.hadCompany && !p.isMixed
}

// stop ends the child through no fault of the other calls in it.
func (p *process) stop() {
	if !p.isEnding() {
		p.stopped.Store(true)
	}
	p.kill()
}

// kill returns once the child has ended.
func (p *process) kill() {
	p.killed.Store(true)
	_ = p.child.Kill() // it may have ended already
	<-p.ended
}

func (p *process) isEnding() bool {
	select {
	case <-p.ended:
		return true
	default:
		return p.killed.Load()
	}
}

var outOfMemory = regexp.MustCompile(`out of memory|cannot allocate memory`)

// passedLimit returns the limit for which the child ended itself, if any.
func (p *process) passedLimit(limits Limits) *LimitError {
	switch {
	case strings.Contains(p.fatal, "stack overflow"):
		return &LimitError{Limit: size(limits.Stack) + " of stack", Stack: true}
	case outOfMemory.MatchString(p.fatal):
		return &LimitError{Limit: size(limits.Memory) + " of memory"}
	}
	return nil
}

func size(bytes int) string {
	if bytes >= 1<<30 {
		return fmt.Sprintf("%d GiB", bytes>>30)
	}
	return fmt.Sprintf("%d MiB", bytes>>20)
}

func (p *process) describeEnd() string {
	return strings.TrimSuffix(p.state.String()+", "+p.fatal, ", ")
}
