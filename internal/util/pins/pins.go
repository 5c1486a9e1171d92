//go:build pins

// Package pins keeps modules in go.mod that nothing else imports. Kubernetes lists them at v0.0.0, so without our
// requirement `go list -m all` fails.
package pins

import (
	_ "k8s.io/cri-streaming/pkg/streaming"
	_ "k8s.io/sample-apiserver/pkg/apis/wardle"
)
