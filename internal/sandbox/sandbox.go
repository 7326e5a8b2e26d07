// Package sandbox confines an agent with bubblewrap.
//
// The agent sees the system read-only, its own program, and the paths listed
// for it. It has a private /tmp, /dev and /proc, no capabilities, and sees no
// other process. It shares the network. What it writes outside the writable
// paths lasts only as long as it does.
//
// If the gateway is root, the agent is not: see stage_linux.go.
package sandbox

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"
)

const probeTimeout = 15 * time.Second

// Sandbox is a bubblewrap that is known to work.
type Sandbox struct {
	bwrap  string
	asRoot bool
}

// Spec says what to run and what it may see. Of two paths, one within the
// other, the inner one decides. For one path, Hidden beats Readable, which
// beats Writable. Paths that do not exist are skipped.
type Spec struct {
	// Argv is looked up in this process's PATH, which the agent should get too.
	Argv []string
	// Programs are further command lines that the agent will start, such as MCP
	// servers. What they need is made readable, as it is for Argv.
	Programs [][]string
	// Dir is the working directory. It must be visible.
	Dir                        string
	Writable, Readable, Hidden []string
}

// Probe runs a command in a sandbox. Its error tells the operator why there
// can be none, and how to change that.
func Probe(ctx context.Context) (*Sandbox, error) {
	if runtime.GOOS != "linux" {
		return nil, errors.New("the sandbox needs Linux and bubblewrap: run chatbot on a Linux host or virtual machine")
	}
	bwrap, err := exec.LookPath("bwrap")
	if err != nil {
		return nil, errors.New("bubblewrap is not installed: install the package bubblewrap, so that bwrap is on PATH")
	}
	s := &Sandbox{bwrap: bwrap, asRoot: os.Geteuid() == 0}
	dir, err := os.MkdirTemp("", "chatbot-probe-")
	if err != nil {
		return nil, fmt.Errorf("make a folder to try bubblewrap in: set TMPDIR to a writable one: %w", err)
	}
	defer os.RemoveAll(dir)
	argv, err := s.Wrap(Spec{Argv: []string{"/bin/sh", "-c", ": >proof"}, Dir: dir, Writable: []string{dir}})
	if err != nil {
		return nil, err
	}
	limited, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	cmd := exec.CommandContext(limited, argv[0], argv[1:]...)
	cmd.Env, cmd.WaitDelay = []string{}, time.Second
	out, err := cmd.CombinedOutput()
	if err == nil {
		_, err = os.Stat(filepath.Join(dir, "proof"))
	}
	switch {
	case err == nil:
		return s, nil
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	}
	said := strings.TrimSpace(string(out))
	return nil, fmt.Errorf("bubblewrap does not work here (%w: %.300q): %s", err, said, cure(os.DirFS("/"), said))
}

// Wrap returns the command line that runs spec in a sandbox. Start it from this
// process, and at once: the paths are checked now. Everything inside is killed
// when that command ends, or the thread that started it. Signals are not passed on.
func (s *Sandbox) Wrap(spec Spec) ([]string, error) {
	if len(spec.Argv) == 0 {
		return nil, errors.New("sandbox: the command is empty")
	}
	program, err := lookPath(spec.Argv[0])
	if err != nil {
		return nil, fmt.Errorf("sandbox: %w", err)
	}
	command := append([]string{program}, spec.Argv[1:]...)
	v, err := newView(spec, command)
	if err != nil {
		return nil, fmt.Errorf("sandbox: %w", err)
	}
	dir, err := v.workingDir(spec.Dir)
	if err != nil {
		return nil, fmt.Errorf("sandbox: %w", err)
	}
	start := []string{
		s.bwrap, "--unshare-user", "--unshare-pid", "--unshare-ipc", "--unshare-uts", "--unshare-cgroup-try",
		"--cap-drop", "ALL", "--die-with-parent", "--new-session", "--chdir", dir,
	}
	if !s.asRoot {
		return slices.Concat(start, v.args(func(_ access, path string) string { return path }), []string{"--"}, command), nil
	}
	v.hideUnenterable()
	st := stage{}
	mounts := v.args(st.add)
	return slices.Concat(st.command(), start, asNobody, mounts, []string{"--"}, command), nil
}

func lookPath(name string) (string, error) {
	path, err := exec.LookPath(name)
	if err != nil {
		return "", err
	}
	return filepath.Abs(path)
}
