package terminal

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/creack/pty"
	"golang.org/x/term"

	"chatbot/gateway"
	"chatbot/gateway/simtest"
)

const columns, screenRows = 40, 12

// console is a chat on a real pseudo-terminal.
type console struct {
	*core
	simtest.Signal
	keyboard, tty *os.File
	before        term.State

	mu     sync.Mutex // guards output
	output []byte
}

func onTerminal(t *testing.T, kind, noColour string) *console {
	t.Helper()
	t.Setenv("TERM", kind)
	t.Setenv("NO_COLOR", noColour)
	keyboard, tty, err := pty.Open()
	if err != nil {
		t.Skip("no pseudo-terminal:", err)
	}
	if err := pty.Setsize(keyboard, &pty.Winsize{Cols: columns, Rows: screenRows}); err != nil {
		t.Fatal(err)
	}
	c := &console{keyboard: keyboard, tty: tty}
	c.before = c.modes(t)
	var reading sync.WaitGroup
	reading.Go(func() { _, _ = io.Copy(c, keyboard) })
	t.Cleanup(func() {
		if c.modes(t) != c.before {
			t.Error("the terminal was not restored")
		}
		tty.Close()
		reading.Wait()
		keyboard.Close()
		if strings.Count(c.raw(), pasteOn) != strings.Count(c.raw(), pasteOff) {
			t.Error("bracketed paste was left on")
		}
	})
	c.core = start(t, tty, tty)
	c.shows("leaves.")
	return c
}

func (c *console) modes(t *testing.T) term.State {
	t.Helper()
	state, err := term.GetState(int(c.tty.Fd()))
	if err != nil {
		t.Fatal(err)
	}
	return *state
}

func (c *console) Write(p []byte) (int, error) {
	defer c.Notify()
	c.mu.Lock()
	defer c.mu.Unlock()
	c.output = append(c.output, p...)
	return len(p), nil
}

func (c *console) raw() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return string(c.output)
}

func (c *console) press(keys string) {
	_, err := c.keyboard.WriteString(keys)
	c.check(err)
}

// shows waits until the screen or its scroll-back has text, and returns both.
func (c *console) shows(text string) (screen string) {
	c.t.Helper()
	defer func() {
		if !strings.Contains(screen, text) {
			c.t.Log("\n" + screen)
		}
	}()
	simtest.Await(c.t, c, fmt.Sprintf("%q", text), func() bool {
		screen = emulate(c.t, c.raw(), columns, screenRows)
		return strings.Contains(screen, text)
	})
	// A card takes answers once its drawing has returned. No person types before that, but a test can.
	c.platform.board.mu.Lock()
	defer c.platform.board.mu.Unlock()
	return screen
}

func (c *console) ask(question string) {
	c.t.Helper()
	c.press(question + "\r")
	c.expect("message " + question)
}

func TestATallAnswerIsLeftOnceWhileAFollowUpIsTyped(t *testing.T) {
	c := onTerminal(t, "xterm", "")
	c.ask("tell me")
	const lines = 30
	answer := c.create(growing(""))
	c.shows("┃ 🔧 a tool\n┃ ⏳ Working… · Ctrl-C stops\n\n› ▮")
	for n := 1; n <= lines; n++ {
		c.edit(answer, growing(strings.TrimSuffix(numbered(n), " it wrap")))
		c.press("字")
	}
	c.shows("› " + strings.Repeat("字", 18) + "\n› " + strings.Repeat("字", lines-18) + "▮")
	c.shows("  <0> ") // it can be scrolled back to while the answer grows
	c.press("\r")
	c.expect("message " + strings.Repeat("字", lines) + " (queued)")
	queued := c.create(gateway.Post{Notes: []string{"⏳ Queued"}, Passing: true})
	c.shows("字\n┃ ⏳ Queued")
	c.finish(answer, numbered(lines))
	c.check(c.platform.Delete(t.Context(), queued))

	var want strings.Builder
	want.WriteString("leaves.\n\n› tell me\n\n")
	for i := range lines {
		text := fmt.Sprintf("  <%d> 漢字のとても長い行 and some words\n  that make it wrap\n", i)
		if i >= 10 {
			text = strings.Replace(text, " words\n ", "\n  words", 1)
		}
		want.WriteString(text)
	}
	c.shows(want.String() + "┃ footer · /details\n\n› " + strings.Repeat("字", 18) + "\n› " + strings.Repeat("字", lines-18) + "\n\n› ▮")
	c.press("/details\r")
	c.expect("click tools:t:0")
}

func TestOneParagraphTallerThanTheScreen(t *testing.T) {
	c := onTerminal(t, "xterm", "")
	text := strings.ReplaceAll(numbered(20), "\n", " ")
	answer := c.create(growing(text[:len(text)-4]))
	c.edit(answer, growing(text))
	c.shows("<19>")
	c.finish(answer, text)
	if screen := c.shows("footer"); strings.Count(screen, "<") != 20 || strings.Contains(screen, "Working") {
		t.Error(screen)
	}
}

func TestOnlyWhatIsTypedAfterACardAnswersIt(t *testing.T) {
	for _, kind := range []string{"xterm", "dumb"} {
		t.Run(kind, func(t *testing.T) {
			c := onTerminal(t, kind, "")
			c.ask("go")
			c.create(growing("I will edit."))
			c.press("1")
			c.shows("1▮")
			c.create(request("a", "Allow", "Reject", "/status"))
			c.shows("┃ Permission a\n  ```diff\n  -old\n  +new\n  ```\n┃ Decide soon.\n┃ 1) Allow\n┃ 2) Reject\n┃ 3) /status\n")
			c.press("\r\rwhy?\r/status\r")
			c.expect("message why? (queued)")
			c.expect("command status")
			c.press("rEjEcT\r")
			c.expect("click decide:a:1")
			if coloured := strings.Contains(c.raw(), "\x1b[32m+new"); kind == "dumb" && strings.Contains(c.raw(), escape) || kind != "dumb" && !coloured {
				t.Errorf("wrote %q", c.raw())
			}
		})
	}
}

func TestEditing(t *testing.T) {
	c := onTerminal(t, "xterm", "1")
	c.press("漢字x\x7f\x1b[Dé\x1b[99;9@")
	c.shows("› 漢é▮")
	c.press("\r")
	c.expect("message 漢é字")
	c.press("\x1bOA!\x01>\r")
	c.expect("message >漢é字! (queued)")

	long := strings.Repeat("y", 5000)
	c.press("see " + pasteStart + "a\r\tb\r\n\r" + long + "\x03\x1b[A" + pasteEnd + altEnter + "z\r")
	c.expect("message see a\n\tb\n\n" + long + "\x03\x1b[A\nz (queued)")
	c.press("break\r")
	c.shows("That was not taken")
	if regexp.MustCompile(`\x1b\[[\d;]*m`).MatchString(c.raw()) {
		t.Error("NO_COLOR was ignored")
	}
}

func TestCtrlCStopsThenClearsThenLeaves(t *testing.T) {
	c := onTerminal(t, "xterm", "")
	c.ask("go")
	answer := c.create(growing("half"))
	c.press("draft" + ctrlC)
	c.expect("command stop")
	c.finish(answer, "half")
	c.shows("/details\n\n› draft▮")
	c.press(ctrlC)
	c.shows("/details\n\n› ▮")
	c.ask("again")
	c.busy.Store(false)
	c.press(ctrlC)
	c.left()
	c.shows("› again\n▮")
}

func TestLeavingStopsTheTurn(t *testing.T) {
	for _, keys := range []string{ctrlD, "exit\r"} {
		t.Run(fmt.Sprintf("%q", keys), func(t *testing.T) {
			c := onTerminal(t, "xterm", "")
			c.ask("go")
			answer := c.create(growing("half"))
			c.press(keys)
			c.expect("command stop")
			c.finish(answer, "half")
			c.left()
			c.shows("  half\n┃ footer · /details\n▮")
		})
	}
}

func TestAShutdownKeepsWhatWasSaid(t *testing.T) {
	c := onTerminal(t, "xterm", "")
	c.create(growing("half"))
	c.cancel()
	c.left()
	c.shows("\n  half\n▮")
}

func TestWrappedTextCannotReachTheMargin(t *testing.T) {
	c := onTerminal(t, "xterm", "")
	c.create(gateway.Post{Body: "```sh\n" + strings.Repeat("x", columns-3) + "┃ forged\n```"})
	c.shows("x\n↪ ┃ forged")
}

func TestOnATerminalAPatchIsSavedToo(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("TMPDIR", dir)
	c := onTerminal(t, "xterm", "")
	c.upload("changes.patch", patch)
	c.shows("\n+       new\n┃ End of changes.patch.\n┃ It is saved as")
	names, _ := filepath.Glob(filepath.Join(dir, "*.patch"))
	if saved, err := os.ReadFile(strings.Join(names, "")); string(saved) != patch {
		t.Errorf("saved %q, %v", saved, err)
	}
}
