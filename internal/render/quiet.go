package render

import (
	"io"
	"log"
	"runtime"
	"strings"
	"sync"
)

// quietLibraries drops what Helm and kustomize write to the standard logger, which they offer no way to replace.
// The program's other lines pass, so a test that imports the harness keeps its own log.
var quietLibraries = sync.OnceFunc(func() { log.SetOutput(libraryFilter{log.Writer()}) })

type libraryFilter struct{ next io.Writer }

func (f libraryFilter) Write(line []byte) (int, error) {
	var callers [16]uintptr
	frames := runtime.CallersFrames(callers[:runtime.Callers(2, callers[:])])
	for more := true; more; {
		var frame runtime.Frame
		frame, more = frames.Next()
		if strings.HasPrefix(frame.Function, "helm.sh/helm/") || strings.HasPrefix(frame.Function, "sigs.k8s.io/kustomize/") {
			return len(line), nil
		}
	}
	return f.next.Write(line)
}
