package render

import (
	"errors"
	"fmt"
	"time"
)

// The limits on input. Each is far above real use; docs/reference/check.md states them.
const (
	maxDepth        = 200
	maxSequence     = 1_000_000 // of until and untilStep in a template
	maxRenderTime   = 30 * time.Second
	maxRenderMemory = 2 << 30
	// maxRenderStack stops a tpl that calls itself, which Helm does not. Helm's 1,000 levels of include fit.
	maxRenderStack = 16 << 20
	maxPullTime    = 2 * time.Minute
)

// ErrLimit marks a render that was stopped at a limit.
var ErrLimit = errors.New("past the limit")

var tooDeep = fmt.Sprintf("nested deeper than the limit of %d levels", maxDepth)

func isTooDeep(value any, levels int) bool {
	switch value := value.(type) {
	case map[string]any:
		for _, child := range value {
			if levels == 0 || isTooDeep(child, levels-1) {
				return true
			}
		}
	case []any:
		for _, child := range value {
			if levels == 0 || isTooDeep(child, levels-1) {
				return true
			}
		}
	}
	return false
}
