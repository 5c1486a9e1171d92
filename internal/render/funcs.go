package render

import (
	"fmt"
	"reflect"
	"strings"
	"sync"
	"text/template"

	"github.com/Masterminds/sprig/v3"
)

// templateFuncs replaces some of Helm's template functions, so that renders repeat cheaply, name their objects the
// same each time, and cannot ask for absurd amounts of memory. What is rendered is never installed for real.
var templateFuncs = sync.OnceValue(func() template.FuncMap {
	original := sprig.TxtFuncMap()
	funcs := template.FuncMap{
		"randAlphaNum": fixedText("x7k2m9q4"),
		"randAlpha":    fixedText("xkmqbvzt"),
		"randAscii":    fixedText("x7k2m9q4"),
		"randNumeric":  fixedText("72945183"),
		"uuidv4":       func() string { return "7d9f1c52-3b6e-4a08-9c41-5e2f8a7b0d63" },
		"repeat":       repeat,
		"until":        func(count int) ([]int, error) { return untilStep(0, count, max(-1, min(1, count))) },
		"untilStep":    untilStep,
	}
	// Making a key or a password hash can take longer than all the rest of a render.
	for _, name := range []string{
		"genPrivateKey", "genCA", "genCAWithKey", "genSelfSignedCert", "genSelfSignedCertWithKey",
		"genSignedCert", "genSignedCertWithKey", "bcrypt", "htpasswd", "now",
	} {
		funcs[name] = memoize(original[name])
	}
	return funcs
})

func fixedText(pattern string) func(int) (string, error) {
	return func(length int) (string, error) {
		length = max(length, 0)
		text, err := repeat(length/len(pattern)+1, pattern)
		return text[:min(length, len(text))], err
	}
}

func repeat(count int, text string) (string, error) {
	if text != "" && count > maxFileBytes/len(text) {
		return "", fmt.Errorf("the text would be past the limit of %d MiB", maxFileBytes>>20)
	}
	return strings.Repeat(text, count), nil
}

func untilStep(start, stop, step int) ([]int, error) {
	numbers := []int{}
	for n := start; step > 0 && n < stop || step < 0 && n > stop; n += step {
		if len(numbers) == maxSequence {
			return nil, fmt.Errorf("the sequence is past the limit of %d numbers", maxSequence)
		}
		numbers = append(numbers, n)
	}
	return numbers, nil
}

// memoize wraps a function so that it runs once for each list of arguments.
func memoize(function any) any {
	var results sync.Map
	original := reflect.ValueOf(function)
	return reflect.MakeFunc(original.Type(), func(args []reflect.Value) []reflect.Value {
		var key strings.Builder
		for _, arg := range args {
			fmt.Fprintf(&key, "%#v,", arg.Interface())
		}
		once, _ := results.LoadOrStore(key.String(), sync.OnceValue(func() []reflect.Value { return original.Call(args) }))
		return once.(func() []reflect.Value)()
	}).Interface()
}
