package keypath_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/podfit/podfit/internal/lint/probe/keypath"
)

func TestStringIsWhatSetTakes(t *testing.T) {
	assert.Equal(t, `pools[1].a\.b`, keypath.Parse("pools").Item(1).Child("a.b").String())
}

func TestWithinStopsAtWholeSteps(t *testing.T) {
	assert.True(t, keypath.Parse("web.affinity").Within(keypath.Parse("web")))
	assert.True(t, keypath.Parse("web").Within(keypath.Root))
	assert.False(t, keypath.Parse("webhook.affinity").Within(keypath.Parse("web")))
}

func TestSettingInsideAListKeepsTheOtherEntriesAndLeavesTheOriginalAlone(t *testing.T) {
	original := func() map[string]any {
		return map[string]any{"image": "app", "pools": []any{map[string]any{"name": "a"}, map[string]any{"name": "b"}}}
	}
	current := original()
	settings := keypath.Settings{keypath.Parse("pools").Item(1).Child("size"): 3}
	pools := []any{map[string]any{"name": "a"}, map[string]any{"name": "b", "size": 3}}
	assert.Equal(t, map[string]any{"pools": pools}, settings.Values(current))
	assert.Equal(t, map[string]any{"image": "app", "pools": pools}, settings.Over(current))
	assert.Equal(t, original(), current)
}
