package e2e

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"chatbot/e2e/scriptedagent/agenttest"
	"chatbot/gateway/simtest"
)

// process is one run of the binary.
type process struct {
	simtest.Signal
	cmd *exec.Cmd

	mu     sync.Mutex // guards all below
	output bytes.Buffer
	exited bool
}

func (p *process) Write(data []byte) (int, error) {
	defer p.Notify()
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.output.Write(data)
}

func (p *process) log() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.output.String()
}

func (p *process) gone() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.exited
}

// buildFlags has the race detector watch the gateway whenever it watches the tests.
var buildFlags = sync.OnceValue(func() []string {
	if info, ok := debug.ReadBuildInfo(); ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		return []string{"-race"}
	}
	return nil
})

func (w *world) command(args ...string) *exec.Cmd {
	program := os.Getenv("CHATBOT_TEST_BINARY") // an installed one, to test in place of the checkout's
	if program == "" {
		program = agenttest.Build(w.T, "chatbot/cmd/chatbot", buildFlags()...)
	}
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = w.dir, w.env, time.Second
	return cmd
}

// cli runs a command that ends by itself, and must succeed.
func (w *world) cli(args ...string) string {
	w.Helper()
	out, err := w.command(args...).CombinedOutput()
	if err != nil {
		w.Fatalf("chatbot %v: %v\n%s", args, err, out)
	}
	return string(out)
}

// launch starts the binary, which is killed when the test ends.
func (w *world) launch(args ...string) *process {
	p := &process{cmd: w.command(args...)}
	p.cmd.Stdout, p.cmd.Stderr = p, p
	w.must(p.cmd.Start())
	go func() {
		_ = p.cmd.Wait()
		p.mu.Lock()
		p.exited = true
		p.mu.Unlock()
		p.Notify()
	}()
	w.Cleanup(func() {
		w.end(p, syscall.SIGKILL)
		if log := p.log(); w.Failed() || strings.Contains(log, "DATA RACE") || strings.Contains(log, "panic:") {
			w.Errorf("the gateway's log:\n%.12000s", log)
		}
	})
	return p
}

// serve starts the gateway, and waits until it listens.
func (w *world) serve(args ...string) {
	w.Helper()
	w.gateway = w.launch(append([]string{"serve"}, args...)...)
	w.awaitLog(w.gateway, "msg=serving")
	w.await("the gateway to connect", w.Connected)
}

func (w *world) awaitLog(p *process, text string) {
	w.Helper()
	simtest.Await(w.T, p, "the log to say "+text, func() bool { return p.gone() || strings.Contains(p.log(), text) })
	if !strings.Contains(p.log(), text) {
		w.Fatalf("the gateway ended without saying %q", text)
	}
}

func (w *world) end(p *process, signal syscall.Signal) {
	_ = p.cmd.Process.Signal(signal)
	simtest.Await(w.T, p, "the gateway to end", p.gone)
}

// kill is kill -9.
func (w *world) kill() { w.stop(syscall.SIGKILL) }

func (w *world) stop(signal syscall.Signal) {
	w.end(w.gateway, signal)
	w.await("the platform to notice that the gateway is gone", func() bool { return !w.Connected() })
}

// awaitDead polls, since a process that is not our child tells nobody of its end.
func (w *world) awaitDead(pid int) {
	w.Helper()
	w.eventually("a process to end", func() bool { return !alive(pid) })
}

func (w *world) eventually(what string, holds func() bool) {
	w.Helper()
	deadline := time.Now().Add(30 * time.Second)
	for tick := time.Tick(20 * time.Millisecond); !holds(); <-tick {
		if time.Now().After(deadline) {
			w.Fatalf("gave up waiting for %s", what)
		}
	}
}

func alive(pid int) bool {
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	return err == nil && !bytes.Contains(stat, []byte(") Z "))
}
