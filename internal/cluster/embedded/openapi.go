package embedded

import (
	"net/http"
	"sync"

	genericapiserver "k8s.io/apiserver/pkg/server"
	"k8s.io/apiserver/pkg/server/mux"
	"k8s.io/apiserver/pkg/server/routes"
	"k8s.io/kube-openapi/pkg/common"
)

// serveOpenAPIOnDemand builds the server's OpenAPI documents on the first request for one, which few runs make.
func serveOpenAPIOnDemand(server *genericapiserver.APIServerHandler, config *common.OpenAPIV3Config) {
	built := sync.OnceValue(func() http.Handler {
		documents := mux.NewPathRecorderMux("openapi")
		routes.OpenAPI{V3Config: config}.InstallV3(server.GoRestfulContainer, documents)
		return documents
	})
	handler := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { built().ServeHTTP(w, r) })
	server.NonGoRestfulMux.Handle("/openapi/v3", handler)
	server.NonGoRestfulMux.HandlePrefix("/openapi/v3/", handler)
}
