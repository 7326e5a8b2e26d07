package workspace

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
)

// ignores asks one long-lived git which paths of its work tree are ignored. It
// starts that git at the first question.
type ignores struct {
	git       git
	cmd       *exec.Cmd
	questions io.WriteCloser
	answers   *bufio.Reader
}

// match needs the .gitignore files above path to be in the work tree, and path
// itself if it is a directory.
func (ig *ignores) match(ctx context.Context, path string) (bool, error) {
	if ig.cmd == nil {
		if err := ig.start(ctx); err != nil {
			return false, fmt.Errorf("start git check-ignore: %w", err)
		}
	}
	// The "./" keeps a name that starts with a colon from being read as magic.
	_, err := io.WriteString(ig.questions, "./"+path+"\x00")
	var answer [4]string // file, line, pattern, path
	for i := 0; i < len(answer) && err == nil; i++ {
		answer[i], err = ig.answers.ReadString(0)
	}
	if err != nil {
		return false, errors.Join(context.Cause(ctx), fmt.Errorf("ask git check-ignore about %q: %w", path, err))
	}
	pattern := answer[2]
	return pattern != "\x00" && pattern[0] != '!', nil
}

func (ig *ignores) start(ctx context.Context) (err error) {
	cmd := ig.git.with("GIT_FLUSH=1").command(ctx, "check-ignore", "--stdin", "-z", "--no-index", "--verbose", "--non-matching")
	if ig.questions, err = cmd.StdinPipe(); err != nil {
		return err
	}
	answers, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	ig.cmd, ig.answers = cmd, bufio.NewReader(answers)
	return nil
}

func (ig *ignores) close() {
	if ig.cmd != nil {
		_ = ig.questions.Close()
		_ = ig.cmd.Wait() // its status only tells whether anything matched
	}
}
