package runner

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/podfit/podfit/internal/model/result"
	"github.com/podfit/podfit/internal/model/suite"
)

// Matching returns the cases whose title, alone or after "SUITE/", matches a pattern.
func Matching(cases []suite.Case, pattern *regexp.Regexp) []suite.Case {
	var matching []suite.Case
	for _, c := range cases {
		if title := result.Title(c.Name, c.Matrix); pattern.MatchString(title) ||
			pattern.MatchString(c.Suite+"/"+title) {
			matching = append(matching, c)
		}
	}
	return matching
}

// Shard is one of Count even parts of a run, counted from 1.
type Shard struct{ Index, Count int }

// ParseShard reads I/N.
func ParseShard(text string) (Shard, error) {
	index, count, _ := strings.Cut(text, "/")
	var shard Shard
	shard.Index, _ = strconv.Atoi(index) // 0, and so refused, if it is no number
	shard.Count, _ = strconv.Atoi(count)
	if shard.Index < 1 || shard.Index > shard.Count {
		return Shard{}, fmt.Errorf("%q is not I/N with I from 1 to N", text)
	}
	return shard, nil
}

// Of deals the cases out in turn, so shards differ in size by at most one and each gets its share of a slow matrix.
func (s Shard) Of(cases []suite.Case) []suite.Case {
	var own []suite.Case
	for i := s.Index - 1; i < len(cases); i += min(s.Count, len(cases)) {
		own = append(own, cases[i])
	}
	return own
}
