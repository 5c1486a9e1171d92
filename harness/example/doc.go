// Package example shows the harness in use. Run it with `go test ./harness/example`.
package example
