package scheduling

import "cmp"

// CompareNumbered orders names that differ only in the number at their end: worker2 before worker10.
func CompareNumbered(a, b string) int { return cmp.Or(cmp.Compare(len(a), len(b)), cmp.Compare(a, b)) }

// ByName orders pods for a message. A record has them as they came, which may differ from run to run.
func ByName(a, b Pod) int { return CompareNumbered(a.Name, b.Name) }
