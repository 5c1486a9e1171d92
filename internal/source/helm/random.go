package helm

import (
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"text/template"

	"github.com/podfit/podfit/internal/model/yamldoc"
)

// randomness stands in for chance in one render. What a function gives depends only on the revision and on how many
// calls came before, so it is the same in every run. Nothing that is rendered is installed for real.
type randomness struct {
	revision int
	// isFrozen picks the calls that give their function's one fixed result, wherever they come.
	isFrozen func(call int) bool
	calls    int
}

func frozen() *randomness {
	return &randomness{revision: 1, isFrozen: func(int) bool { return true }}
}

// draw makes the result of the next call. An upgrade's differs from the install's wherever it can, even if it is one
// digit: that they agree would be luck.
func draw[T comparable](r *randomness, generate func(source *rand.Rand, isFrozen bool) T) T {
	call := r.calls
	r.calls++
	source := func(revision, call int) *rand.Rand { return rand.New(rand.NewPCG(uint64(revision), uint64(call))) }
	fixed := generate(source(0, 0), true)
	if r.isFrozen(call) {
		return fixed
	}
	unlike := func(source *rand.Rand, taken ...T) (value T) {
		for range 64 {
			if value = generate(source, false); !slices.Contains(taken, value) {
				break
			}
		}
		return value
	}
	first := unlike(source(1, call), fixed)
	if r.revision == 1 {
		return first
	}
	return unlike(source(r.revision, call), fixed, first)
}

// These alphabets are narrower than Sprig's, so that no result is by chance a YAML number, a boolean or a bad name.
const (
	letters = "bcdfghjkmpqrstvwxz"
	digits  = "123456789"
)

func (r *randomness) funcs() template.FuncMap {
	funcs := template.FuncMap{
		"randAlphaNum": r.text("x7k2m9q4", letters, letters+digits),
		"randAlpha":    r.text("xkmqbvzt", letters, letters),
		"randAscii":    r.text("x7k2m9q4", letters, letters+digits),
		"randNumeric":  r.text("72945183", digits, digits),
		"randBytes":    r.randBytes,
		"randInt":      r.randInt,
		"shuffle":      r.shuffle,
		"uuidv4":       r.uuid,
	}
	maps.Copy(funcs, r.keyFuncs())
	maps.Copy(funcs, clockFuncs(r.now()))
	return funcs
}

// text makes a function of a length. A frozen call repeats the pattern, which stored baselines have in their names.
func (r *randomness) text(pattern, first, rest string) func(int) (string, error) {
	return func(length int) (string, error) {
		if length > yamldoc.MaxBytes {
			return "", errLongText
		}
		length = max(length, 0)
		return draw(r, func(source *rand.Rand, isFrozen bool) string {
			if isFrozen || length == 0 {
				return strings.Repeat(pattern, length/len(pattern)+1)[:length]
			}
			return pick(source, first, 1) + pick(source, rest, length-1)
		}), nil
	}
}

func pick(source *rand.Rand, alphabet string, length int) string {
	text := make([]byte, length)
	for i := range text {
		text[i] = alphabet[source.IntN(len(alphabet))]
	}
	return string(text)
}

func (r *randomness) bytes(count int) []byte {
	return []byte(draw(r, func(source *rand.Rand, _ bool) string {
		data := make([]byte, count)
		for i := range data {
			data[i] = byte(source.Uint32())
		}
		return string(data)
	}))
}

func (r *randomness) randBytes(count int) (string, error) {
	if count > yamldoc.MaxBytes {
		return "", errLongText
	}
	return base64.StdEncoding.EncodeToString(r.bytes(count)), nil
}

func (r *randomness) randInt(low, high int) (int, error) {
	if high <= low {
		return 0, errors.New("the maximum must be above the minimum")
	}
	return draw(r, func(source *rand.Rand, _ bool) int { return low + source.IntN(high-low) }), nil
}

func (r *randomness) shuffle(text string) string {
	return draw(r, func(source *rand.Rand, _ bool) string {
		runes := []rune(text)
		source.Shuffle(len(runes), func(i, j int) { runes[i], runes[j] = runes[j], runes[i] })
		return string(runes)
	})
}

func (r *randomness) uuid() string {
	return draw(r, func(source *rand.Rand, isFrozen bool) string {
		if isFrozen {
			return "7d9f1c52-3b6e-4a08-9c41-5e2f8a7b0d63"
		}
		hex := pick(source, "acdf", 1) + pick(source, "0123456789abcdef", 29)
		return fmt.Sprintf("%s-%s-4%s-9%s-%s", hex[:8], hex[8:12], hex[12:15], hex[15:18], hex[18:])
	})
}
