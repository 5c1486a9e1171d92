package scheduling

import "cmp"

// CompareNumbered orders names that differ only in the number at their end: worker2 before worker10.
func CompareNumbered(a, b string) int { return cmp.Or(cmp.Compare(len(a), len(b)), cmp.Compare(a, b)) }
