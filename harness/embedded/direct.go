package embedded

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
)

// direct hands a request from this process straight to the API server's handler, authentication included, and so
// spares TLS and HTTP/2. What streams still goes through the socket.
type direct struct {
	handler http.Handler
	socket  http.RoundTripper
}

func (d direct) RoundTrip(request *http.Request) (_ *http.Response, err error) {
	if query := request.URL.Query(); query.Has("watch") || query.Has("follow") || request.Header.Get("Upgrade") != "" {
		return d.socket.RoundTrip(request)
	}
	incoming := request.Clone(request.Context())
	incoming.RequestURI, incoming.RemoteAddr = request.URL.RequestURI(), "127.0.0.1:0"
	incoming.Body = cmp.Or[io.ReadCloser](request.Body, http.NoBody)
	defer func() {
		if aborted := recover(); aborted != nil { // a handler's way to drop a connection
			err = fmt.Errorf("the API server dropped the request: %v", aborted)
		}
	}()
	recorder := httptest.NewRecorder()
	d.handler.ServeHTTP(recorder, incoming)
	if err := cmp.Or(request.Context().Err(), incoming.Body.Close()); err != nil {
		return nil, err
	}
	response := recorder.Result()
	response.Request = request
	return response, nil
}
