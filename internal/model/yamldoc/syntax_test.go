package yamldoc

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestNoBreakSpacesInTextAreKept(t *testing.T) {
	text := "a: Note:~b\nc: \"~d\"\ne: |\n  ~f:~g\nh:\n- 'i:~j'\n- k~l\n"
	assert.NoError(t, Whole("f", []byte(strings.ReplaceAll(text, "~", "\u00a0"))).CheckSpaces())
}

func TestReadAllStopsAtTheLimit(t *testing.T) {
	_, err := ReadAll("f", strings.NewReader(strings.Repeat("x", 1<<20+1)), 1<<20)
	assert.EqualError(t, err, "f: larger than the limit of 1 MiB for one file")
}
