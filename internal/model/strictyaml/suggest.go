package strictyaml

import (
	"fmt"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Suggest ends a message about an unknown word: it names the likely one, or else all that are known.
func Suggest(word string, known []string) string {
	if meant, ok := Nearest(word, known); ok {
		return fmt.Sprintf("did you mean %q?", meant)
	}
	if len(known) == 0 {
		return "there are none"
	}
	return "choose from " + strings.Join(known, ", ")
}

// Nearest is the known word that word is most likely a typo of.
func Nearest(word string, known []string) (string, bool) {
	best, least := "", min(len(word)/2, 2)+1
	for _, k := range known {
		if d := levenshtein.ComputeDistance(strings.ToLower(word), strings.ToLower(k)); d < least {
			best, least = k, d
		}
	}
	return best, best != ""
}
