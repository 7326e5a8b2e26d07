// Package spell guesses which known word a mistyped one was meant to be.
package spell

import "strings"

// Nearest returns the known word that the fewest slips turn word into, or "" if
// that takes more than limit. A slip is a letter added, dropped or changed, or
// two letters swapped.
func Nearest(word string, known []string, limit int) string {
	word = strings.ToLower(word)
	for slips := range limit + 1 {
		for _, candidate := range known {
			if within(word, strings.ToLower(candidate), slips) {
				return candidate
			}
		}
	}
	return ""
}

func within(a, b string, slips int) bool {
	for a != "" && b != "" && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	if a == "" || b == "" || slips == 0 {
		return len(a)+len(b) <= slips
	}
	swapped := len(a) > 1 && len(b) > 1 && a[0] == b[1] && a[1] == b[0]
	slips--
	return within(a[1:], b, slips) || within(a, b[1:], slips) || within(a[1:], b[1:], slips) || swapped && within(a[2:], b[2:], slips)
}
