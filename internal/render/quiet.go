package render

import (
	"bufio"
	"io"
	"log"
	"os"
	"runtime"
	"strings"
	"sync"

	"sigs.k8s.io/kustomize/api/types"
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

// warningFilter drops kustomize's warnings on deprecated fields. It writes them straight to os.Stderr, so that is
// replaced, but only during a build that has such a field. Any other line passes.
type warningFilter struct {
	original, pipe *os.File
	copying        sync.WaitGroup
}

// expect starts the filter if loading this kustomization would print a warning.
func (f *warningFilter) expect(kustomization []byte) {
	var k types.Kustomization
	if f.pipe != nil || k.Unmarshal(kustomization) != nil || len(*k.CheckDeprecatedFields()) == 0 {
		return
	}
	reader, writer, err := os.Pipe()
	if err != nil {
		return // a warning is no reason to fail the build
	}
	f.original, f.pipe, os.Stderr = os.Stderr, writer, writer
	f.copying.Go(func() {
		defer func() { _ = reader.Close() }()
		for lines := bufio.NewReader(reader); ; {
			line, err := lines.ReadString('\n')
			if !strings.HasPrefix(line, "# Warning: ") {
				_, _ = f.original.WriteString(line) // there is nowhere left to report a failure
			}
			if err != nil {
				return
			}
		}
	})
}

func (f *warningFilter) stop() {
	if f.pipe != nil {
		os.Stderr = f.original
		_ = f.pipe.Close() // nothing is buffered
		f.copying.Wait()
	}
}
