package terminal

import (
	"bufio"
	"bytes"
	"io"
	"strings"
	"time"
	"unicode"

	"golang.org/x/term"
)

const (
	ctrlC, ctrlD, escape = "\x03", "\x04", "\x1b"
	pasteStart, pasteEnd = "\x1b[200~", "\x1b[201~"
	altEnter             = "\x1b\r"
	// probe is a key that x/term has no use for, and so hands to our callback
	// together with its line and cursor.
	probe = '\x00'
)

// sequences maps what terminals send to the keys that x/term knows.
var sequences = map[string]string{
	"\x1b[A": "\x1b[A", "\x1b[B": "\x1b[B", "\x1b[C": "\x1b[C", "\x1b[D": "\x1b[D",
	"\x1bOA": "\x1b[A", "\x1bOB": "\x1b[B", "\x1bOC": "\x1b[C", "\x1bOD": "\x1b[D",
	"\x1b[H": "\x1b[H", "\x1bOH": "\x1b[H", "\x1b[1~": "\x1b[H",
	"\x1b[F": "\x1b[F", "\x1bOF": "\x1b[F", "\x1b[4~": "\x1b[F",
	"\x1b[1;3C": "\x1b[1;3C", "\x1b[1;5C": "\x1b[1;3C", "\x1bf": "\x1b[1;3C",
	"\x1b[1;3D": "\x1b[1;3D", "\x1b[1;5D": "\x1b[1;3D", "\x1bb": "\x1b[1;3D",
	"\x1b[3~": "\x1b[3~", "\x1b\x7f": "\x17",
}

// editor leaves editing and history to x/term, but not drawing: x/term counts
// every character as one column, and takes each line of a paste for an entry.
type editor struct {
	board *board
	term  *term.Terminal
	keys  bytes.Buffer // for term to read
	// insertion goes in at the cursor with the next probe.
	insertion string
	draft     draft
}

func newEditor(b *board) *editor {
	e := &editor{board: b}
	e.term = term.NewTerminal(struct {
		io.Reader
		io.Writer
	}{&e.keys, io.Discard}, "")
	e.term.AutoCompleteCallback = func(line string, pos int, key rune) (string, int, bool) {
		e.draft, e.insertion = draft{line[:pos] + e.insertion, line[pos:]}, ""
		return e.draft.before + e.draft.after, len(e.draft.before), key == probe
	}
	return e
}

// press passes keys on, and returns the line that they entered, if any.
func (e *editor) press(keys string) (entered string, ok bool) {
	e.keys.WriteString(keys + string(probe))
	for {
		line, err := e.term.ReadLine()
		if err != nil { // the keys have run out
			return entered, ok
		}
		entered, ok = line, true
	}
}

func (e *editor) insert(text string) {
	if len(e.draft.before)+len(text)+len(e.draft.after) > maxInput {
		e.board.reply(gatewayLine("That was left out: "+errTooLong.Error()+".", normal))
		return
	}
	e.insertion = text
	e.press("")
}

// read is a [source]. A terminal that can no longer be read has been closed.
func (e *editor) read(r io.Reader, emit func(input) bool) error {
	clock := &clockedReader{Reader: r}
	keys := bufio.NewReader(clock)
	var began time.Time
	for wanted := true; wanted; {
		key, text, err := readKey(keys)
		empty := e.draft == draft{}
		if empty {
			began = clock.last
		}
		switch {
		case err != nil || key == ctrlD && empty:
			return io.EOF
		case key == ctrlC:
			in := input{interrupt: true}
			if !empty && !e.board.keepsDraft() {
				e.press("\x05\x15") // to the end, and erase to the start
				in.discarded = true
			}
			wanted = emit(in)
		case text != "":
			e.insert(text)
		default:
			if line, ok := e.press(key); ok {
				e.board.setDraft(e.draft)
				wanted = emit(input{text: line, began: began})
			}
		}
		if keys.Buffered() == 0 {
			e.board.setDraft(e.draft)
		}
	}
	return io.EOF
}

// clockedReader notes when it last read, since its bytes may wait in a buffer.
type clockedReader struct {
	io.Reader
	last time.Time
}

func (r *clockedReader) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	r.last = time.Now()
	return n, err
}

// readKey returns either a key or text to insert, and neither for a key of no use.
func readKey(r *bufio.Reader) (key, text string, err error) {
	c, _, err := r.ReadRune()
	switch {
	case err != nil:
		return "", "", err
	case !unicode.IsControl(c):
		return "", readText(r, c), nil
	case string(c) != escape:
		return string(c), "", nil
	}
	switch key = readSequence(r); key {
	case pasteStart:
		text, err = readPaste(r)
		return "", text, err
	case altEnter:
		return "", "\n", nil
	}
	return sequences[key], "", nil
}

// readText takes all the text that has already arrived, to be inserted at once.
func readText(r *bufio.Reader, first rune) string {
	text := []rune{first}
	for r.Buffered() > 0 && len(text) < r.Size() {
		c, _, _ := r.ReadRune()
		if unicode.IsControl(c) {
			_ = r.UnreadRune() // cannot fail after ReadRune
			break
		}
		text = append(text, c)
	}
	return string(text)
}

// readSequence reads what follows an escape. With nothing there, it was the Esc key.
func readSequence(r *bufio.Reader) string {
	const longest = 32
	key := escape
	for more := r.Buffered() > 0; more && len(key) < longest; {
		c, _, err := r.ReadRune()
		if key == escape {
			more = c == '[' || c == 'O'
		} else {
			more = err == nil && ' ' <= c && c < '@'
		}
		key += string(c)
	}
	return key
}

// readPaste reads to the end of a paste, of which it keeps just over maxInput.
func readPaste(r *bufio.Reader) (string, error) {
	var text []byte
	for {
		c, err := r.ReadByte()
		if err != nil {
			return "", err
		}
		if c == pasteEnd[0] {
			if next, _ := r.Peek(len(pasteEnd) - 1); string(next) == pasteEnd[1:] {
				_, err = r.Discard(len(next))
				return strings.ReplaceAll(string(text), "\r", "\n"), err
			}
		}
		if crlf := c == '\n' && bytes.HasSuffix(text, []byte("\r")); crlf {
			text[len(text)-1] = c
		} else if len(text) <= maxInput {
			text = append(text, c)
		}
	}
}
