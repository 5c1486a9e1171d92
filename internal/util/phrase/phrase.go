// Package phrase words counts and lists for messages.
package phrase

import (
	"fmt"
	"strings"
)

// Count is "1 pod" or "3 pods".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// Some lists the distinct items in order, and only counts those beyond limit: "a, b and 7 more".
func Some(items []string, limit int) string {
	items = Distinct(items)
	if len(items) <= limit {
		return strings.Join(items, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(items[:limit], ", "), len(items)-limit)
}

// Distinct keeps the first of each item.
func Distinct(items []string) []string {
	var kept []string
	seen := map[string]bool{}
	for _, item := range items {
		if !seen[item] {
			seen[item] = true
			kept = append(kept, item)
		}
	}
	return kept
}
