// Command vet is `go vet` from source. For another GOOS it takes seconds, where `go vet` first compiles Kubernetes.
package main

import (
	"golang.org/x/tools/go/analysis/multichecker"
	"golang.org/x/tools/go/analysis/suite/vet"
)

func main() { multichecker.Main(vet.Suite...) }
