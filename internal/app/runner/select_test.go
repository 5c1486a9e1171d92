package runner

import (
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/podfit/podfit/internal/model/suite"
)

func TestShardsSplitTheCasesEvenlyAndWhole(t *testing.T) {
	cases := make([]suite.Case, 7)
	for i := range cases {
		cases[i].Line = i
	}
	for count := 1; count <= 9; count++ {
		var all []suite.Case
		for index := 1; index <= count; index++ {
			own := Shard{index, count}.Of(cases)
			assert.InDelta(t, float64(len(cases))/float64(count), len(own), 0.99)
			all = append(all, own...)
		}
		assert.ElementsMatch(t, cases, all)
	}
}

func TestParseShard(t *testing.T) {
	shard, err := ParseShard("2/3")
	require.NoError(t, err)
	assert.Equal(t, Shard{2, 3}, shard)
	for _, bad := range []string{"", "0/3", "4/3", "1", "a/b", "1/2/3", "-1/2"} {
		_, err := ParseShard(bad)
		assert.Error(t, err, bad)
	}
}

func TestMatchingSeesTheSuiteAndTheMatrix(t *testing.T) {
	cases := []suite.Case{{Suite: "a", Name: "one"}, {Suite: "b", Name: "two", Matrix: map[string]any{"tls": true}}}
	for pattern, want := range map[string][]suite.Case{"^one$": cases[:1], "^b/": cases[1:], "tls=true": cases[1:], "": cases, "x": nil} {
		assert.Equal(t, want, Matching(cases, regexp.MustCompile(pattern)), pattern)
	}
}
