package embedded

import (
	"context"
	"errors"
	"io"
	"net/http"
	"strings"
	"sync"
)

var errStopped = errors.New("the controllers have stopped")

// writeGate stands between one generation of controllers and the API server. Once it is shut, none of their writes is
// under way, so none can land in the next case.
type writeGate struct {
	next    http.RoundTripper
	writes  sync.RWMutex
	closed  bool
	refuses func(*http.Request) bool
}

func (g *writeGate) wrap(next http.RoundTripper) http.RoundTripper {
	g.next = next
	return g
}

func (g *writeGate) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.Method == http.MethodGet {
		return g.next.RoundTrip(request)
	}
	if isEvent(request) || g.refuses(request) {
		// Events are a third of all writes, and nothing reads them. A recorder does not retry a refusal.
		return &http.Response{
			StatusCode: http.StatusForbidden, Body: io.NopCloser(strings.NewReader("")), Request: request,
		}, nil
	}
	g.writes.RLock()
	defer g.writes.RUnlock()
	if g.closed {
		return nil, errStopped
	}
	return g.next.RoundTrip(request.WithContext(context.WithoutCancel(request.Context())))
}

func isEvent(request *http.Request) bool {
	inNamespace, found := strings.CutPrefix(request.URL.Path, "/api/v1/namespaces/")
	parts := strings.Split(inNamespace, "/")
	return found && len(parts) > 1 && parts[1] == "events"
}

func (g *writeGate) shut() {
	g.writes.Lock()
	defer g.writes.Unlock()
	g.closed = true
}
