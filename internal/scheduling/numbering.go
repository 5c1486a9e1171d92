package scheduling

import "encoding/binary"

// Numbering gives equal keys equal numbers.
type Numbering map[string]int

// Of returns a key's number.
func (n Numbering) Of(key []byte) int {
	number, known := n[string(key)]
	if !known {
		number = len(n)
		n[string(key)] = number
	}
	return number
}

// AppendNumbers adds numbers to a key.
func AppendNumbers(key []byte, numbers ...int) []byte {
	for _, number := range numbers {
		key = binary.AppendVarint(key, int64(number))
	}
	return key
}
