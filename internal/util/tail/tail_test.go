package tail

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestBufferKeepsTheEnd(t *testing.T) {
	buffer := New(9)
	for i := range 100 {
		_, err := fmt.Fprintln(buffer, i)
		require.NoError(t, err)
	}
	assert.Equal(t, "97\n98\n99\n", buffer.String())
	assert.Equal(t, "98\n99", buffer.Lines(2))
}
