package acp

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	ossignal "os/signal"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"go.uber.org/goleak"
)

// TestMain lets the test binary stand in for an agent, and for a program that has spawned one.
func TestMain(m *testing.M) {
	switch role := os.Args[len(os.Args)-1]; role {
	case "agent", "stubborn":
		runAgent(role == "stubborn")
	case "parent":
		runParent(os.Getenv("TAG"))
	default:
		goleak.VerifyTestMain(m)
	}
}

// lifetime ends the helper processes of a test that failed to.
const lifetime = 2 * time.Minute

// runAgent does what each prompt names. A stubborn agent ignores SIGTERM and the end of its input.
func runAgent(stubborn bool) {
	if stubborn {
		ossignal.Ignore(syscall.SIGTERM)
		defer time.Sleep(lifetime)
	}
	for in := bufio.NewScanner(os.Stdin); in.Scan(); {
		var m struct {
			ID     json.RawMessage
			Method string
			Params struct{ Prompt []Content }
		}
		_ = json.Unmarshal(in.Bytes(), &m)
		switch m.Method {
		case "initialize":
			fmt.Print(resultLine(m.ID, noCapabilities))
		case "session/new":
			fmt.Print(resultLine(m.ID, `{"sessionId":"s"}`))
		case "session/prompt":
			obey(m.Params.Prompt[0].Text, resultLine(m.ID, endTurn))
		}
	}
}

func obey(order, answer string) {
	say := func(text string) { fmt.Print(updateLine("s", chunk(text))) }
	switch order {
	case "env":
		say(strings.Join(os.Environ(), " "))
		say(must(os.Getwd()))
	case "family":
		say(strconv.Itoa(os.Getpid()))
		for _, attr := range []syscall.SysProcAttr{{}, {Setpgid: true}, {Setsid: true}} {
			child := exec.Command("/bin/sleep", fmt.Sprint(lifetime.Seconds()))
			child.Env, child.Stdout, child.SysProcAttr = []string{}, os.Stdout, &attr
			say(strconv.Itoa(must(child, child.Start()).Process.Pid))
		}
	case "answer and exit":
		for range 200 {
			say("x")
		}
		fmt.Print(answer)
		os.Exit(0)
	case "crash":
		fmt.Fprint(os.Stderr, answer, strings.Repeat("long", 100_000), "\nlast words")
		os.Exit(3)
	case "close stdout":
		os.Stdout.Close()
	case "hang":
		return
	}
	fmt.Print(answer)
}

// runParent prints the process ids of an agent and its children, and waits to be killed.
func runParent(tag string) {
	s := must(must(Spawn(context.Background(), self("stubborn", tag), Options{})).NewSession(context.Background(), workspace))
	fmt.Println(strings.Join(texts(s, "family"), " "))
	time.Sleep(lifetime)
}

func self(role, tag string) Command {
	return Command{Argv: []string{must(os.Executable()), role}, Env: []string{"GORACE=atexit_sleep_ms=0"}, Tag: tag}
}

func spawn(t testing.TB, cmd Command, opts Options) (*Client, *Session) {
	c := must(Spawn(t.Context(), cmd, opts))
	t.Cleanup(c.Kill)
	return c, must(c.NewSession(t.Context(), workspace))
}

func order(s *Session, text string) *Turn { return must(s.Prompt(context.Background(), Text(text))) }

func texts(s *Session, prompt string) (said []string) {
	for e := range order(s, prompt).Events() {
		said = append(said, e.(MessageChunk).Text)
	}
	return said
}

func TestAgentGetsOnlyItsEnvironment(t *testing.T) {
	t.Setenv("CANARY", "secret")
	t.Setenv("PROVIDER_KEY", "k")
	t.Setenv("TZ", "UTC")
	cmd := self("agent", "")
	cmd.Dir, cmd.Env = "/", nil
	_, s := spawn(t, cmd, Options{})
	if said := texts(s, "env"); !strings.HasPrefix(said[0], markVariable) || strings.Contains(said[0], " ") || said[1] != "/" {
		t.Errorf("with no environment, in /, the agent sees %q", said)
	}

	cmd.Env = Environ("PROVIDER_KEY", "NOT_SET")
	_, s = spawn(t, cmd, Options{})
	env := texts(s, "env")[0]
	for variable, want := range map[string]bool{"PATH=": true, "TZ=UTC": true, "PROVIDER_KEY=k": true, "CANARY": false, "NOT_SET": false} {
		if strings.Contains(env, variable) != want {
			t.Errorf("%s passed on: want %v", variable, want)
		}
	}
}

func TestFailedStarts(t *testing.T) {
	start := func(ctx context.Context, argv ...string) error {
		return errOf(Spawn(ctx, Command{Argv: argv}, Options{}))
	}
	equal(t, start(t.Context()).Error(), "start agent: the command is empty")
	is(t, start(t.Context(), "no-such-agent"), exec.ErrNotFound)
	equal(t, as[*ExitError](t, start(t.Context(), "sh", "-c", "echo bad flag >&2; exit 2")), &ExitError{2, "exit status 2", "bad flag"})
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	is(t, start(ctx, "sleep", "120"), context.DeadlineExceeded)
}

func TestAnswerRightBeforeExitIsKept(t *testing.T) {
	for range 10 {
		c, s := spawn(t, self("agent", ""), Options{})
		turn := order(s, "answer and exit")
		<-c.Done()
		equal(t, len(finish(t, turn, StopEndTurn)), 200)
		err := errOf(s.Prompt(t.Context(), Text("more")))
		is(t, err, ErrNotSent)
		equal(t, as[*ExitError](t, err).Code, 0)
	}
}

func TestCrashReportsStatusAndStderr(t *testing.T) {
	var log bytes.Buffer
	_, s := spawn(t, self("agent", ""), Options{Log: slog.New(slog.NewTextHandler(&log, &slog.HandlerOptions{Level: slog.LevelDebug}))})
	exit := as[*ExitError](t, failure(order(s, "crash")))
	equal(t, exit.Error(), "the agent exited: exit status 3")
	if !strings.HasSuffix(exit.Stderr, "long\nlast words") || len(exit.Stderr) > maxStderrTail {
		t.Errorf("the tail has %d bytes: %.100q", len(exit.Stderr), exit.Stderr)
	}
	equal(t, strings.Count(log.String(), `level=DEBUG msg="agent stderr"`), 3)
	if log.Len() > 2*maxStderrLine {
		t.Errorf("the log has %d bytes", log.Len())
	}
}

func TestAgentThatClosesItsOutputIsEnded(t *testing.T) {
	t.Parallel()
	_, s := spawn(t, self("agent", ""), Options{})
	equal(t, as[*ExitError](t, failure(order(s, "close stdout"))).Status, "signal: killed")
}

func TestCloseEscalatesOnlyAsFarAsNeeded(t *testing.T) {
	t.Parallel()
	deaf := "read l; echo '" + strings.TrimSpace(resultLine([]byte("1"), noCapabilities)) + "'; exec sleep 120"
	for want, cmd := range map[string]Command{
		"signal: terminated": {Argv: []string{"sh", "-c", deaf}, Env: Environ()},
		"signal: killed":     self("stubborn", ""),
	} {
		c := must(Spawn(t.Context(), cmd, Options{}))
		is(t, c.Close(), nil)
		equal(t, c.conn.peer.(*process).cmd.ProcessState.String(), want)
	}
}

func TestOutputEndsThoughThePipeIsHeldOpen(t *testing.T) {
	r, w, err := os.Pipe()
	is(t, err, nil)
	defer closeAll(r, w)
	must(w.WriteString("left in the pipe"))
	p := &outputPipe{file: r}
	p.finish()
	equal(t, logStderr(p, slog.New(slog.DiscardHandler)), "left in the pipe")
}
