package embedded

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"sync"
)

// directTransport hands a request from this process straight to the API server's handler, authentication included, and
// so spares TLS and HTTP/2. A request for another protocol goes through the socket.
type directTransport struct {
	handler http.Handler
	socket  http.RoundTripper
	// lifetime ends the watches when the server stops.
	lifetime context.Context
	failure  *failure
}

func (d directTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	switch query := request.URL.Query(); {
	case query.Has("follow") || request.Header.Get("Upgrade") != "":
		return d.socket.RoundTrip(request)
	case query.Has("watch"):
		return d.watch(request)
	}
	recorder := httptest.NewRecorder()
	if err := d.serve(request.Context(), recorder, request); err != nil {
		return nil, err
	}
	response := recorder.Result()
	response.Request = request
	return response, nil
}

func (d directTransport) serve(ctx context.Context, response http.ResponseWriter, request *http.Request) (err error) {
	if err := d.failure.err(); err != nil {
		return err
	}
	ctx, release := d.failure.bound(ctx)
	defer release()
	incoming := request.Clone(ctx)
	incoming.RequestURI, incoming.RemoteAddr = request.URL.RequestURI(), "127.0.0.1:0"
	incoming.Body = cmp.Or[io.ReadCloser](request.Body, http.NoBody)
	defer func() {
		if aborted := recover(); aborted != nil { // a handler's way to drop a connection
			err = fmt.Errorf("the API server dropped the request: %v", aborted)
		}
	}()
	d.handler.ServeHTTP(response, incoming)
	return cmp.Or(d.failure.err(), ctx.Err(), incoming.Body.Close())
}

// watch returns once the handler has written its header, and leaves it running.
func (d directTransport) watch(request *http.Request) (*http.Response, error) {
	ctx, cancel := context.WithCancel(request.Context())
	reader, writer := io.Pipe()
	s := &stream{body: writer, header: http.Header{}, begun: make(chan *http.Response, 1)}
	unlink := context.AfterFunc(d.lifetime, cancel)
	context.AfterFunc(ctx, func() { writer.CloseWithError(request.Context().Err()) })
	failed := make(chan error, 1)
	go func() {
		defer cancel()
		defer unlink()
		if err := d.serve(ctx, s, request); err != nil {
			failed <- err
		} else {
			s.Flush()
		}
	}()
	select {
	case err := <-failed:
		return nil, err
	case response := <-s.begun:
		response.Request, response.Body = request, streamBody{reader, cancel}
		return response, nil
	}
}

// stream is a response that the client reads while the handler writes.
type stream struct {
	body   io.Writer
	header http.Header
	begin  sync.Once
	begun  chan *http.Response
}

func (s *stream) Header() http.Header { return s.header }

func (s *stream) WriteHeader(status int) {
	s.begin.Do(func() { s.begun <- &http.Response{StatusCode: status, Header: s.header.Clone(), ContentLength: -1} })
}

func (s *stream) Write(data []byte) (int, error) {
	s.Flush()
	return s.body.Write(data)
}

func (s *stream) Flush() { s.WriteHeader(http.StatusOK) }

// CloseNotify never fires. The API server's wrappers hide Flush from a handler unless it is there too.
func (*stream) CloseNotify() <-chan bool { return nil }

type streamBody struct {
	io.Reader
	cancel context.CancelFunc
}

func (b streamBody) Close() error {
	b.cancel()
	return nil
}
