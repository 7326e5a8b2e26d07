package terminal

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/clipperhouse/displaywidth"
)

var controlSequence = regexp.MustCompile(`^\x1b\[(\??[\d;]*)([A-Za-z]|$)|^\x1b$`)

// emulate returns the scroll-back and screen that output leaves, with ▮ in place of
// the cursor. It fails on any control that the platform has no business sending.
func emulate(t *testing.T, output string, width, height int) string {
	t.Helper()
	rows, top, y, x, wraps := [][]string{nil}, 0, 0, 0, true
	down := func() {
		if y++; y == len(rows) {
			rows = append(rows, nil)
		}
		top = max(top, y+1-height)
	}
	put := func(cells ...string) {
		for len(rows[y]) < x+len(cells) {
			rows[y] = append(rows[y], " ")
		}
		x += copy(rows[y][x:], cells)
	}
	for utf8.FullRuneInString(output) {
		r, size := utf8.DecodeRuneInString(output)
		switch r {
		case '\x1b':
			m := controlSequence.FindStringSubmatch(output)
			if m == nil {
				t.Fatalf("unknown sequence %.12q", output)
			}
			size = len(m[0])
			n, _ := strconv.Atoi(m[1])
			switch {
			case m[2] == "A":
				y = max(y-max(n, 1), top)
			case m[2] == "C":
				x = min(x+max(n, 1), width-1)
			case m[0] == "\x1b[J":
				rows = rows[:y+1]
				fallthrough
			case m[0] == "\x1b[K":
				rows[y] = rows[y][:min(x, len(rows[y]))]
			case m[1] == "?7":
				wraps = m[2] == "h"
			case m[2] != "" && m[2] != "m" && m[1] != "?2004" && m[1] != "?2026":
				t.Fatalf("unknown sequence %q", m[0])
			}
		case '\r':
			x = 0
		case '\n':
			down()
		case '\t':
			put(slices.Repeat([]string{" "}, 8-x%8)...)
		default:
			cells := []string{string(r), ""}[:displaywidth.Rune(r)]
			if unicode.IsControl(r) || x+len(cells) > width && !wraps {
				t.Fatalf("%q at column %d", r, x)
			}
			if x+len(cells) > width {
				x = 0
				down()
			}
			put(cells...)
		}
		output = output[size:]
	}
	put("▮")
	lines := make([]string, len(rows))
	for i, row := range rows {
		lines[i] = strings.TrimRight(strings.Join(row, ""), " ")
	}
	return strings.Join(lines, "\n")
}
