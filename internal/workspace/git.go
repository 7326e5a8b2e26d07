package workspace

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"
)

// ownConfig stands in for the operator's. Ownership is not checked because git
// is shown only our own directories and the paths that the operator named.
const ownConfig = "[safe]\n\tdirectory = *\n"

// git is the git program and the environment that it gets.
type git struct {
	program string
	env     []string
	marks   []string // variables that it gets whatever becomes of env
	dir     string
}

// findGit returns a git that reads no configuration but ours, kept in home.
func findGit(home string, marks []string) (git, error) {
	program, err := exec.LookPath("git")
	if err != nil {
		return git{}, fmt.Errorf("git is needed: install it, or add its folder to PATH: %w", err)
	}
	if err := os.MkdirAll(home, 0o700); err != nil {
		return git{}, err
	}
	if err := replaceFile(filepath.Join(home, ".gitconfig"), []byte(ownConfig)); err != nil {
		return git{}, err
	}
	return git{program: program, dir: home, marks: marks, env: []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + home, "GIT_CONFIG_NOSYSTEM=1", "GIT_ATTR_NOSYSTEM=1",
	}}, nil
}

// with adds environment variables.
func (g git) with(env ...string) git {
	g.env = slices.Concat(g.env, env)
	return g
}

// on names the repository outright, so that git never searches for one.
func (g git) on(gitDir string) git { return g.with("GIT_DIR=" + gitDir) }

// in names the work tree.
func (g git) in(workTree string) git {
	g.dir = workTree
	return g.with("GIT_WORK_TREE=" + workTree)
}

// command prepares a git that has no terminal to prompt on, starts no
// maintenance, and ends with all its children when ctx does.
func (g git) command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, g.program, append([]string{
		"-c", "core.hooksPath=" + os.DevNull, "-c", "core.askPass=", "-c", "gc.auto=0", "-c", "maintenance.auto=false",
	}, args...)...)
	cmd.Dir = g.dir
	cmd.Env = g.with(g.marks...).with("LC_ALL=C", "GIT_TERMINAL_PROMPT=0", "GIT_NO_LAZY_FETCH=1", "GIT_ALLOW_PROTOCOL=file:git:http:https:ssh").env
	cmd.SysProcAttr = detached()
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	cmd.WaitDelay = time.Second
	return cmd
}

func (g git) run(ctx context.Context, stdin io.Reader, args ...string) (string, error) {
	cmd := g.command(ctx, args...)
	cmd.Stdin = stdin
	out, err := output(ctx, cmd, maxListing)
	return string(out), err
}

const (
	maxListing = 256 << 20
	maxStderr  = 2 << 10
)

// output runs cmd and returns what it printed, or ErrTooLarge past limit. Any
// other failure is told in git's own words.
func output(ctx context.Context, cmd *exec.Cmd, limit int) ([]byte, error) {
	stdout, stderr := capped{limit: limit, strict: true}, capped{limit: maxStderr}
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	err := cmd.Run()
	switch {
	case stdout.overflowed:
		return nil, fmt.Errorf("%w: over %s", ErrTooLarge, mebibytes(int64(limit)))
	case err == nil:
		return stdout.kept.Bytes(), nil
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	}
	return nil, fmt.Errorf("git: %s", cmp.Or(strings.Join(strings.Fields(stderr.kept.String()), " "), err.Error()))
}

// capped keeps the start of a stream. If strict, it refuses the rest.
type capped struct {
	kept               bytes.Buffer
	limit              int
	strict, overflowed bool
}

func (c *capped) Write(p []byte) (int, error) {
	n, _ := c.kept.Write(p[:min(len(p), c.limit-c.kept.Len())])
	if n < len(p) && c.strict {
		c.overflowed = true
		return n, ErrTooLarge
	}
	return len(p), nil
}

func mebibytes(n int64) string { return fmt.Sprintf("%.4g MiB", float64(n)/(1<<20)) }

// initRepo writes an empty repository for objects named like id, with the
// given files added. Writing it by hand saves a process and takes no template.
func initRepo(gitDir, id, config string, files map[string]string) error {
	format := "[core]\n\trepositoryFormatVersion = 0\n"
	if isSHA256(id) {
		format = "[core]\n\trepositoryFormatVersion = 1\n[extensions]\n\tobjectFormat = sha256\n"
	}
	for _, sub := range []string{"objects/info", "objects/pack", "refs/heads", "info"} {
		if err := os.MkdirAll(filepath.Join(gitDir, sub), 0o700); err != nil {
			return err
		}
	}
	all := map[string]string{"HEAD": "ref: " + tipRef + "\n", "config": format + config}
	maps.Copy(all, files)
	for name, content := range all {
		if err := os.WriteFile(filepath.Join(gitDir, name), []byte(content), 0o600); err != nil {
			return err
		}
	}
	return nil
}

func isSHA256(id string) bool { return len(id) == 2*sha256.Size }
