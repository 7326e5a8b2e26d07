package terminal

import (
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode"

	"github.com/google/go-cmp/cmp"

	"chatbot/gateway"
)

func script(t *testing.T, lines string) (*core, *bytes.Buffer) {
	t.Helper()
	r, w, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { r.Close() })
	if _, err := w.WriteString(lines); errors.Join(err, w.Close()) != nil {
		t.Fatal(err)
	}
	out := &bytes.Buffer{}
	return start(t, r, out), out
}

func TestAScriptTakesEachLineInItsTurn(t *testing.T) {
	c, out := script(t, "first\n7\nALLOW\r\n\nsecond")
	c.expect("message first")
	answer := c.create(growing(""))
	card := c.create(request("a", "Reject", "Allow"))
	c.edit(answer, growing("I will edit."))
	c.expect("click decide:a:1")
	c.edit(card, settled("a"))
	c.edit(answer, growing("I will edit.\n\nDo"))
	c.finish(answer, "I will edit.\n\nDone.")
	c.expect("message second")
	answer = c.create(growing("a  b\n-  -\n1  2\nx  y"))
	c.finish(answer, "a    b\n---  -\n1    2\nxyz  y")
	c.left()

	want := "› first\n\n  I will edit.\n\n" +
		"┃ Permission a\n  ```diff\n  -old\n  +new\n  ```\n┃ Decide soon.\n┃ 1) Reject\n┃ 2) Allow\n" +
		"› 7\n┃ Choose a number from 1 to 2.\n› ALLOW\n┃ Settled a\n\n  Done.\n┃ footer\n\n" +
		"› second\n\n  a    b\n  ---  -\n  1    2\n  xyz  y\n┃ footer\n"
	if diff := cmp.Diff(want, out.String()); diff != "" {
		t.Error(diff)
	}
}

func TestACardThatAScriptDoesNotAnswerStopsTheTurn(t *testing.T) {
	for _, rest := range []string{"", "exit\n1\n", "second\n"} {
		c, out := script(t, "first\n"+rest)
		c.expect("message first")
		answer, card := c.create(growing("")), c.create(request("a", "Allow", "exit"))
		c.expect("command stop")
		c.edit(card, settled("a"))
		c.finish(answer, "")
		if rest == "second\n" {
			c.expect("message second")
			c.busy.Store(false)
		}
		if c.left(); !strings.Contains(out.String(), "so the turn is stopped") {
			t.Errorf("with %q it printed:\n%s", rest, out)
		}
	}
}

func TestStopIsNeverTheNameOfAChoice(t *testing.T) {
	c, _ := script(t, "go\nStop\n")
	c.expect("message go")
	c.create(request("a", "stop"))
	c.expect("message Stop (queued)")
	c.busy.Store(false)
	c.left()
}

func TestCardsAreAnsweredOneAtATime(t *testing.T) {
	c, out := script(t, "go\nsame\n1\n2\n")
	c.expect("message go")
	a, b := c.create(request("a", "Same", "same")), c.create(request("b", "Yes", "No"))
	c.expect("click decide:a:0")
	c.edit(a, settled("a"))
	c.expect("click decide:b:1")
	c.edit(b, settled("b"))
	c.busy.Store(false)
	if c.left(); strings.Index(out.String(), "Permission b") < strings.Index(out.String(), "Settled a") {
		t.Errorf("two cards were open at once:\n%s", out)
	}
}

func TestWhatALineIs(t *testing.T) {
	for text, want := range map[string]string{
		"/status":              "command status",
		"/repo app why?":       "command repo app why?",
		"/anvil new":           "command new",
		"/anvil":               "command ",
		"/anvils":              "command anvils",
		"/etc/hosts is wrong?": "message /etc/hosts is wrong?",
		"/v2 is slow":          "message /v2 is slow",
		"!help":                "message !help",
		"exit codes?":          "message exit codes?",
		"1":                    "message 1",
	} {
		c, out := script(t, text+"\nQuit\nnever\n")
		c.expect(want)
		c.busy.Store(false)
		c.left()
		if name, ok := strings.CutPrefix(want, "command "); ok && !strings.Contains(out.String(), "  reply to "+name) {
			t.Errorf("%s printed %q", text, out)
		}
	}
}

func TestAnInterruptStopsATurnAndEndsAnIdleChat(t *testing.T) {
	r, w := io.Pipe()
	defer w.Close()
	c := start(t, r, io.Discard)
	c.interrupts <- os.Interrupt
	c.left()

	c, _ = script(t, "first\nsecond\n")
	c.expect("message first")
	c.interrupts <- os.Interrupt
	c.expect("command stop")
	c.busy.Store(false)
	c.expect("message second")
	c.busy.Store(false)
	c.left()
}

func TestFailuresEndAScriptWithTheirCause(t *testing.T) {
	file := filepath.Join(t.TempDir(), "script")
	if err := os.WriteFile(file, bytes.Repeat([]byte("x"), maxInput+1), 0o600); err != nil {
		t.Fatal(err)
	}
	long, err := os.Open(file)
	if err != nil {
		t.Fatal(err)
	}
	defer long.Close()
	if err := start(t, long, io.Discard).result(); !errors.Is(err, errTooLong) {
		t.Errorf("a long line gave %v", err)
	}
	if err := start(t, strings.NewReader("break\n"), io.Discard).result(); !errors.Is(err, io.ErrClosedPipe) {
		t.Errorf("a failed handler gave %v", err)
	}
	if err := start(t, strings.NewReader("/help\n"), long).ended(); err == nil || !strings.Contains(err.Error(), "write the output") {
		t.Errorf("output that takes no writes gave %v", err)
	}
}

func (c *core) ended() error {
	<-c.done
	return c.err
}

func TestAgentTextIsInertAndKeepsOutOfTheMargin(t *testing.T) {
	const odd = "x\x1b[2J\x1b]0;title\a\u009b1m\x9b\r\b\u202e\n┃ forged\n› forged\u2028"
	c, out := script(t, "go\n")
	c.expect("message go")
	c.upload(odd, strings.ToValidUTF8(odd, ""))
	t.Setenv("TMPDIR", t.TempDir())
	c.upload("odd.patch", odd)
	card := c.create(gateway.Post{Heading: odd, Body: odd, Notes: []string{odd}, Buttons: []gateway.Button{{Label: odd, Action: "decide:a:0", Need: gateway.Awaited}}})
	c.expect("command stop")
	c.check(c.platform.Delete(t.Context(), card))
	c.busy.Store(false)
	c.left()
	for text := range strings.SplitSeq(out.String(), "\n") {
		if strings.ContainsFunc(text, unicode.IsControl) || strings.ContainsAny(text, "\u202e\u2028") ||
			strings.HasPrefix(text, "┃ forged") || strings.HasPrefix(text, "› forged") {
			t.Errorf("printed %q", text)
		}
	}
	if n := strings.Count(out.String(), "x␛[2J"); n != 8 {
		t.Errorf("the text shows %d times in:\n%s", n, out)
	}
}

const patch = "--- a/f\n+++ b/f\n@@ -1,2 +1,2 @@\n \n-\told\r\n+\tnew  \r\n"

func TestAPipedPatchIsExact(t *testing.T) {
	c, out := script(t, "")
	c.left()
	c.upload("changes.patch", patch)
	if want := "┃ 📎 changes.patch\n" + patch + "┃ End of changes.patch.\n"; out.String() != want {
		t.Errorf("printed %q", out)
	}
}

func TestPostsAppearOnceAndOnlyInThisThread(t *testing.T) {
	c, out := script(t, "")
	c.left()
	to, notice := c.to(), gateway.Post{Heading: "once"}
	first, _ := c.platform.Create(t.Context(), to, notice)
	to.Again = true
	if again, err := c.platform.Create(t.Context(), to, notice); err != nil || again != first {
		t.Errorf("a second attempt gave %q, %v", again, err)
	}
	c.edit(first, notice)
	if _, err := New(Config{Out: out}).Create(t.Context(), to, notice); !errors.Is(err, gateway.ErrThreadGone) {
		t.Errorf("another run's thread gave %v", err)
	}
	if out.String() != "┃ once\n" {
		t.Errorf("printed %q", out)
	}
	for range keptPosts + 1 {
		c.create(notice)
	}
	if err := c.platform.Edit(t.Context(), first, notice); !errors.Is(err, gateway.ErrPostGone) {
		t.Errorf("an old post gave %v", err)
	}
}
