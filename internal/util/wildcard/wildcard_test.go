package wildcard

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestOnlyTheStarIsSpecial(t *testing.T) {
	for pattern, want := range map[string]bool{
		"Job/db-init": true, "*": true, "J*t": true, "*/db-*": true, "**i*i*": true,
		"": false, "Job/db": false, "job/*": false, "Job/db-ini?": false, "Job/db.init": false, "Job/db-init*t": false,
	} {
		assert.Equal(t, want, Match(pattern, "Job/db-init"), pattern)
	}
}
