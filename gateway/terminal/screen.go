package terminal

import (
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/clipperhouse/displaywidth"
	"golang.org/x/term"
)

const (
	pasteOn, pasteOff = "\x1b[?2004h", "\x1b[?2004l"
	wrapOn, wrapOff   = "\x1b[?7h", "\x1b[?7l"
	// A terminal that knows these shows all that is between them at once.
	frameStart, frameEnd = "\x1b[?2026h", "\x1b[?2026l"
	// eraseDown spares the first column until last: tmux copies the screen to its
	// scroll-back when it is erased from the top left corner.
	eraseDown = "\x1b[C\x1b[J\r\x1b[K"
)

// screen is the output: rows that are printed for good and, while it is live, a
// few below them that are redrawn. Those never outnumber the terminal's rows,
// since what has scrolled away cannot be erased.
type screen struct {
	out  io.Writer
	live bool
	paper
	height int

	// above holds the width of each live row above the cursor, and column the
	// cursor's place in its own.
	above  []int
	column int
}

// draft is the line that the person is typing, as it is before and after the cursor.
type draft struct{ before, after string }

// terminalOf returns the descriptor of a stream, if that is a terminal.
func terminalOf(stream any) (fd int, ok bool) {
	if file, ok := stream.(*os.File); ok {
		fd = int(file.Fd())
		return fd, term.IsTerminal(fd)
	}
	return 0, false
}

// measure notes the terminal's present size.
func (s *screen) measure() {
	if fd, ok := terminalOf(s.out); ok {
		if s.width, s.height, _ = term.GetSize(fd); s.width == 0 || s.height == 0 {
			s.width, s.height = 80, 24
		}
	}
}

// room is the most rows that draw shows between the final ones and the draft.
func (s *screen) room(d draft) int {
	rows, _, _ := s.draftRows(d)
	return max(s.height-len(rows)-1, 0)
}

// draw prints the final rows and, on a live screen, replaces those below them.
func (s *screen) draw(final, changing []string, d draft) error {
	if !s.live {
		return s.write(ended(final, "\n"))
	}
	frame := frameStart + s.erase() + ended(final, "\r\n")
	changing = changing[max(len(changing)-s.room(d), 0):]
	typed, row, column := s.draftRows(d)
	rows := slices.Concat(changing, typed)
	row += len(changing)
	s.column = column
	for _, text := range rows[:row] {
		s.above = append(s.above, displaywidth.Options{ControlSequences: true}.String(text))
	}
	// With wrapping off, a row is one row even if the terminal finds it too wide.
	return s.write(frame + wrapOff + strings.Join(rows, "\r\n") + wrapOn +
		up(len(rows)-1-row) + fmt.Sprintf("\r\x1b[%dC", column) + frameEnd)
}

// erase returns what clears the live rows and leaves the cursor where they began.
// A terminal that has narrowed since they were drawn has wrapped them.
func (s *screen) erase() string {
	rows := s.column / s.width
	for _, width := range s.above {
		rows += max((width+s.width-1)/s.width, 1)
	}
	s.above, s.column = s.above[:0], 0
	return "\r" + up(rows) + eraseDown
}

// draftRows returns the rows of a draft around its cursor, and the cursor's place.
func (s *screen) draftRows(d draft) (rows []string, row, column int) {
	cut := func(text string) []string {
		return wrap(flatten(printable(strings.ReplaceAll(text, "\n", "↵")+" ")), s.paper.room(), false)
	}
	before := cut(d.before)
	row, column = len(before)-1, marginWidth+displaywidth.String(before[len(before)-1])-1
	most := max(s.height/3, 1)
	first := max(row+1-most, 0)
	all := cut(d.before + d.after)
	for _, text := range all[first:min(first+most, len(all))] {
		rows = append(rows, s.paint(personMargin, cyan)+text)
	}
	return rows, row - first, column
}

func (s *screen) write(text string) error {
	if text == "" {
		return nil
	}
	_, err := io.WriteString(s.out, text)
	return err
}

func up(rows int) string {
	if rows <= 0 {
		return ""
	}
	return fmt.Sprintf("\x1b[%dA", rows)
}

func ended(rows []string, newline string) string {
	if len(rows) == 0 {
		return ""
	}
	return strings.Join(rows, newline) + newline
}
