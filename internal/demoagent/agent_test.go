package demoagent

import (
	"context"
	"errors"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/fstest"

	sdk "github.com/coder/acp-go-sdk"
	"go.uber.org/goleak"

	"chatbot/acp"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func tree(contents map[string]string) fstest.MapFS {
	files := fstest.MapFS{}
	for name, content := range contents {
		files[name] = &fstest.MapFile{Data: []byte(content)}
	}
	return files
}

func connect(t *testing.T) (client *acp.Client, dir string) {
	t.Helper()
	dir = t.TempDir()
	if err := os.CopyFS(dir, tree(map[string]string{
		"pay/retry.go": "package pay\n\n// ```\nfunc retryPayment() {}\n",
		"README.md":    "A shop.\n",
	})); err != nil {
		t.Fatal(err)
	}
	ours, theirs := net.Pipe()
	var running sync.WaitGroup
	running.Go(func() {
		if err := Run(context.WithoutCancel(t.Context()), theirs, theirs); err != nil {
			t.Error(err)
		}
		theirs.Close()
	})
	client = must(acp.Connect(t.Context(), ours, acp.Options{}))
	t.Cleanup(func() {
		client.Close()
		running.Wait()
	})
	return client, dir
}

func start(t *testing.T) (s *acp.Session, dir string) {
	t.Helper()
	client, dir := connect(t)
	return must(client.NewSession(t.Context(), acp.SessionConfig{Dir: dir})), dir
}

type exchange struct {
	text     string
	chunks   int
	plan     acp.Plan
	tools    map[acp.ToolKind]acp.ToolStatus
	requests []*acp.PermissionRequest
	stop     acp.StopReason
}

type decider func(*acp.Turn, *acp.PermissionRequest)

func pick(kind acp.PermissionKind) decider {
	return func(_ *acp.Turn, r *acp.PermissionRequest) {
		_ = r.Select(r.Options[slices.IndexFunc(r.Options, func(o acp.PermissionOption) bool { return o.Kind == kind })].ID)
	}
}

func ask(t *testing.T, s *acp.Session, question string, decide decider) exchange {
	t.Helper()
	turn := must(s.Prompt(t.Context(), acp.Text("A message about the shop.\n\nAnn asks:\n"+question)))
	x := exchange{tools: map[acp.ToolKind]acp.ToolStatus{}}
	for event := range turn.Events() {
		switch event := event.(type) {
		case acp.MessageChunk:
			x.text += event.Text
			x.chunks++
		case acp.Plan:
			x.plan = event
		case acp.ToolCall:
			x.tools[event.Kind] = event.Status
		case *acp.PermissionRequest:
			x.requests = append(x.requests, event)
			decide(turn, event)
		}
	}
	x.stop = must(turn.Result())
	return x
}

func (x exchange) says(t *testing.T, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(x.text, phrase) {
			t.Errorf("no %q in:\n%s", phrase, x.text)
		}
	}
}

func wroteNothing(t *testing.T, dir string) {
	t.Helper()
	if _, err := os.Lstat(filepath.Join(dir, findingsFile)); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("the findings were written: %v", err)
	}
}

func TestItCitesWhatItFindsAndWritesWhatWasAllowed(t *testing.T) {
	s, dir := start(t)
	path := filepath.Join(dir, findingsFile)
	x := ask(t, s, "Where are payments retried?", func(turn *acp.Turn, r *acp.PermissionRequest) {
		wroteNothing(t, dir)
		pick(acp.AllowOnce)(turn, r)
	})
	x.says(t, "no model", "`pay/retry.go:4`", "4  func retryPayment() {}", "in 1 of 2 text files", "I wrote the findings")
	written := string(must(os.ReadFile(path)))
	if want := []acp.Diff{{Path: path, New: written}}; !slices.Equal(x.requests[0].Tool.Diffs, want) || !strings.Contains(written, "pay/retry.go:4") {
		t.Errorf("asked for %q, and wrote %q", x.requests[0].Tool.Diffs, written)
	}
	if x.chunks < 5 || x.stop != acp.StopEndTurn || x.plan.Entries[2].Status != acp.PlanCompleted ||
		x.tools[acp.ToolSearch] != acp.ToolCompleted || x.tools[acp.ToolEdit] != acp.ToolCompleted {
		t.Errorf("got %+v", x)
	}

	ask(t, s, "Where are payments retried?", nil).says(t, "already holds")
	if x = ask(t, s, "Which shop?", pick(acp.RejectOnce)); x.requests[0].Tool.Diffs[0].Old != written {
		t.Errorf("the diff hides what it replaces: %q", x.requests[0].Tool.Diffs)
	}
}

func TestNothingIsWrittenWithoutAGrant(t *testing.T) {
	for name, c := range map[string]struct {
		decide decider
		stop   acp.StopReason
		says   string
	}{
		"rejected":  {pick(acp.RejectOnce), acp.StopEndTurn, "wrote nothing"},
		"dismissed": {func(_ *acp.Turn, r *acp.PermissionRequest) { r.Dismiss() }, acp.StopEndTurn, "wrote nothing"},
		"cancelled": {func(turn *acp.Turn, _ *acp.PermissionRequest) { turn.Cancel() }, acp.StopCancelled, "retry.go"},
	} {
		t.Run(name, func(t *testing.T) {
			s, dir := start(t)
			x := ask(t, s, "retry", c.decide)
			x.says(t, c.says)
			wroteNothing(t, dir)
			if x.stop != c.stop {
				t.Errorf("ended with %s", x.stop)
			}
		})
	}
}

func TestCancelEndsTheTurnEarly(t *testing.T) {
	s, _ := start(t)
	turn := must(s.Prompt(t.Context(), acp.Text("retry")))
	turn.Cancel()
	for event := range turn.Events() {
		if _, asked := event.(*acp.PermissionRequest); asked {
			t.Error("it went on to ask")
		}
		if chunk, ok := event.(acp.MessageChunk); ok && strings.Contains(chunk.Text, "wrote nothing") {
			t.Error("it went on to the end")
		}
	}
	if stop := must(turn.Result()); stop != acp.StopCancelled {
		t.Errorf("ended with %s", stop)
	}
	ask(t, s, "unicorns", nil).says(t, "found nothing")
}

func TestWithNothingToSaveItDoesNotAsk(t *testing.T) {
	s, dir := start(t)
	ask(t, s, "Any unicorns?", nil).says(t, "found nothing for “unicorns”")
	ask(t, s, "What is this?", nil).says(t, "no word worth searching for")
	wroteNothing(t, dir)
}

func TestAResumedSessionCanBeMadeReadOnly(t *testing.T) {
	client, dir := connect(t)
	s := must(client.ResumeSession(t.Context(), "of-an-earlier-process", acp.SessionConfig{Dir: dir}))
	if o := s.Options()[0]; o.ID != "mode" || o.Current != "ask" || len(o.Choices) != 2 {
		t.Errorf("offers %+v", o)
	}
	if err := s.SetOption(t.Context(), "mode", "auto"); err == nil || !strings.Contains(err.Error(), "read-only") {
		t.Errorf("an unknown mode gave %v", err)
	}
	if err := s.SetOption(t.Context(), "mode", "read-only"); err != nil || s.Options()[0].Current != "read-only" {
		t.Fatal(err, s.Options())
	}
	ask(t, s, "retry", nil).says(t, "pay/retry.go:4", "read-only")
	wroteNothing(t, dir)
}

func TestLinksAreNeitherReadNorWritten(t *testing.T) {
	s, dir := start(t)
	if err := errors.Join(os.Symlink("README.md", filepath.Join(dir, findingsFile)), os.Symlink("README.md", filepath.Join(dir, "link"))); err != nil {
		t.Fatal(err)
	}
	ask(t, s, "shop", nil).says(t, "in 1 of 2 text files", "wrote nothing")
}

func TestTheQuestionIsWhatFollowsTheAsker(t *testing.T) {
	for prompt, want := range map[string]string{
		"Preamble.\n> Bob asks:\n> other\n\nAnn asks:\nWhy do Retries retry?\nEve asks:\nx_y": "retries eve asks x_y",
		"a bare prompt":              "bare prompt",
		"Ann asks:\n支払い, café?":      "支払い café",
		"Ann asks:\n":                "",
		"a1 a2 a3 a4 a5 a6 a7 a8 a9": "a1 a2 a3 a4 a5 a6 a7 a8",
	} {
		blocks := []sdk.ContentBlock{sdk.TextBlock("Old asks:\nhistory"), sdk.TextBlock(prompt)}
		if got := strings.Join(keywords(question(blocks)), " "); got != want {
			t.Errorf("%q gave %q, want %q", prompt, got, want)
		}
	}
}

func TestSearchRanksAndSkips(t *testing.T) {
	files := tree(map[string]string{
		"a_test.go":   "rate limit\n",
		"b.go":        "rate\nrate\nrate\n",
		"c.go":        "// rate\nx := 1\nfunc newRateLimiter() {}\n",
		"d.go":        "generate unlimited\n",
		".git/config": "rate limit\n",
		"image":       "rate limit\x00",
		"huge":        strings.Repeat("rate limit\n", maxFileSize/10),
		findingsFile:  "rate limit\n",
	})
	f := must(search(t.Context(), files, []string{"rate", "limits"}))
	if f.searched != 4 || f.matched != 3 || f.partial || f.best[0].path != "c.go" || f.best[0].lines[0].number != 3 {
		t.Errorf("got %+v", f)
	}

	expired, cancel := context.WithCancel(t.Context())
	cancel()
	if text := report([]string{"rate"}, must(search(expired, files, []string{"rate"}))); !strings.Contains(text, "too many to search") {
		t.Errorf("a search that ran out of time says: %s", text)
	}
}
