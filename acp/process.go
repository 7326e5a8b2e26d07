package acp

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"slices"
	"sync"
	"syscall"
	"time"
)

const (
	// eofGrace is how long an agent has to exit once its input is closed. Some never do, so it is short.
	eofGrace = 300 * time.Millisecond
	// termGrace is how long it has after SIGTERM.
	termGrace = 2 * time.Second
)

// Command says how to start an agent.
//
// The agent runs in a session and process group of its own, and the group is killed when the agent ends. On
// Linux so is every descendant that left the group, and the agent is killed if this process dies.
type Command struct {
	// Argv is the program and its arguments. A bare name is looked up in the PATH of this process, and a
	// relative path is relative to Dir.
	Argv []string
	// Dir is the directory to start in. Default: that of this process.
	Dir string
	// Env is the whole environment, as NAME=value; see [Environ]. Nothing is inherited, and nothing is added
	// but ACP_PROCESS_MARK, by which descendants are recognised.
	Env []string
	// Tag lets [Reap] find what is left of the agent if this process is killed.
	Tag string
}

// process is a spawned agent.
type process struct {
	cmd            *exec.Cmd
	mark           mark
	stdin          *os.File
	stdout, stderr *outputPipe

	gone       chan struct{} // closed once the agent and its descendants have ended
	stderrTail chan string

	mu     sync.Mutex
	reaped bool // its id may be another process's by now
}

func startProcess(command Command, log *slog.Logger) (*process, error) {
	if len(command.Argv) == 0 {
		return nil, errors.New("start agent: the command is empty")
	}
	p := &process{mark: newMark(command.Tag), gone: make(chan struct{}), stderrTail: make(chan string, 1)}
	p.cmd = exec.Command(command.Argv[0], command.Argv[1:]...)
	p.cmd.Dir = command.Dir
	p.cmd.Env = append(slices.Clone(command.Env), p.mark.variable())
	p.cmd.SysProcAttr = processAttributes()

	// The pipes are ours and not exec's, which would close them at exit with the last answer still inside.
	childIn, stdin, errIn := os.Pipe()
	stdout, childOut, errOut := os.Pipe()
	stderr, childErr, errErr := os.Pipe()
	defer closeAll(childIn, childOut, childErr)
	p.cmd.Stdin, p.cmd.Stdout, p.cmd.Stderr = childIn, childOut, childErr
	p.stdin, p.stdout, p.stderr = stdin, &outputPipe{file: stdout}, &outputPipe{file: stderr}

	err := cmp.Or(errIn, errOut, errErr)
	if err == nil {
		started := make(chan error)
		go p.supervise(started, log)
		err = <-started
	}
	if err != nil {
		closeAll(stdin, stdout, stderr)
		return nil, fmt.Errorf("start agent: %w", err)
	}
	go func() { p.stderrTail <- logStderr(p.stderr, log) }()
	return p, nil
}

// supervise runs the agent and cleans up after it, however it ends.
func (p *process) supervise(started chan<- error, log *slog.Logger) {
	defer parent.done()
	if err := parent.start(p.cmd); err != nil {
		started <- err
		return
	}
	if err := p.mark.stamp(p.cmd.Process.Pid); err != nil {
		log.Debug("agent's descendants are known by their environment only", "error", err)
	}
	started <- nil

	awaitExit(p.cmd.Process.Pid)
	_ = p.cmd.Wait() // release reports the status
	p.kill()
	p.mu.Lock()
	p.reaped = true
	p.mu.Unlock()
	if err := killMarked(func(m mark) bool { return m == p.mark }); err != nil {
		log.Warn("agent left processes behind", "error", err)
	}
	p.stdout.finish()
	p.stderr.finish()
	close(p.gone)
}

func (p *process) Read(b []byte) (int, error) { return p.stdout.Read(b) }

func (p *process) Write(b []byte) (int, error) { return p.stdin.Write(b) }

func (p *process) stop() {
	closeAll(p.stdin)
	if closedWithin(p.gone, eofGrace) {
		return
	}
	p.signalGroup(syscall.SIGTERM)
	if !closedWithin(p.gone, termGrace) {
		p.kill()
	}
}

func (p *process) kill() { p.signalGroup(syscall.SIGKILL) }

func (p *process) signalGroup(sig syscall.Signal) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.reaped {
		_ = syscall.Kill(-p.cmd.Process.Pid, sig) // fails if the group is already empty
	}
}

func (p *process) release() error {
	if !closedWithin(p.gone, hangUpGrace) {
		p.kill()
		<-p.gone
	}
	tail := <-p.stderrTail
	closeAll(p.stdin, p.stdout.file, p.stderr.file)
	return &ExitError{Code: p.cmd.ProcessState.ExitCode(), Status: p.cmd.ProcessState.String(), Stderr: tail}
}

func closeAll(files ...*os.File) {
	for _, f := range files {
		_ = f.Close() // a pipe has nothing to flush; nil and closed ones only report that
	}
}
