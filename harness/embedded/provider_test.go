package embedded

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestWhatTheProviderCannotHonourIsRefused(t *testing.T) {
	_, err := NewProvider().WithVersion("v1.20.0").Create(t.Context())
	assert.ErrorContains(t, err, "cannot run version v1.20.0")
}
