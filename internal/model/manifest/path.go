package manifest

import (
	"strconv"
	"strings"
)

// Paths look like spec.template.spec.tolerations[0].value. A map's key follows a dot, or stands in brackets.

func child(path, key string) string {
	if path == "" {
		return key
	}
	return path + "." + key
}

func item(path string, index int) string { return path + "[" + strconv.Itoa(index) + "]" }

// parent drops the last step of a path whose last key holds no dot.
func parent(path string) string { return path[:max(strings.LastIndexAny(path, ".["), 0)] }

// lastStep is the last key of a path, with its index if it has one.
func lastStep(path string) string { return path[strings.LastIndex(path, ".")+1:] }

// Within reports whether path is ancestor or lies below it.
func Within(path, ancestor string) bool {
	rest, found := strings.CutPrefix(path, ancestor)
	return found && (rest == "" || rest[0] == '.' || rest[0] == '[')
}

// cutKey removes key from the front of path. Keys can hold dots, so only the object can say where one ends.
func cutKey(path, key string) (rest string, found bool) {
	if strings.HasPrefix(path, "[") {
		for _, quote := range []string{"", `"`} {
			if rest, found := strings.CutPrefix(path, "["+quote+key+quote+"]"); found {
				return strings.TrimPrefix(rest, "."), true
			}
		}
	}
	if key == "" || !Within(path, key) {
		return "", false
	}
	return strings.TrimPrefix(path[len(key):], "."), true
}

// cutIndex removes a list index from the front of path.
func cutIndex(path string) (index int, rest string, found bool) {
	inside, rest, closed := strings.Cut(path, "]")
	digits, opened := strings.CutPrefix(inside, "[")
	index, err := strconv.Atoi(digits)
	return index, strings.TrimPrefix(rest, "."), opened && closed && err == nil && index >= 0
}
