package diff

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestWorkloadsOfOneNameAreEachJudged(t *testing.T) {
	in := func(namespace, manifest string) string {
		return strings.Replace(manifest, "metadata: {", "metadata: {namespace: "+namespace+", ", 1)
	}
	big := asks("requests: {cpu: 3}")
	for name, c := range map[string]struct{ old, new, want string }{
		"a spread is dropped":   {db(3, overZones), db(3, ""), "spread-weakened"},
		"a pod has no node":     {db(3, big), db(4, big), "now-unschedulable"},
		"an upgrade is refused": {db(1, ""), object("StatefulSet", "db", disk, ""), "upgrade-blocked"},
	} {
		t.Run(name, func(t *testing.T) {
			other := in("blog", db(1, ""))
			report := compare(t, files{
				"old/a.yaml": other + in("shop", c.old), "new/a.yaml": other + in("shop", c.new),
				"nodes.yaml": "general: {count: 3, zones: [a, b, c], capacity: {cpu: 4}}",
			})
			var namespaces []string
			for _, f := range report.Findings {
				if f.Rule == c.want {
					namespaces = append(namespaces, f.Namespace)
				}
			}
			assert.Equal(t, []string{"shop"}, namespaces, found(report))
		})
	}
}
