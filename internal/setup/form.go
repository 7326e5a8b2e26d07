package setup

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"

	"golang.org/x/term"
)

var errStopped = errors.New("stopped, and nothing was written")

type question struct {
	title, hint string
	// fallback is the answer if none is typed.
	fallback string
	hidden   bool
	check    func(string) error
}

// ask repeats its prompt until the answer passes the check.
func ask(q question) (string, error) {
	fmt.Fprintf(os.Stderr, "\n%s\n  %s\n", q.title, strings.ReplaceAll(q.hint, "\n", "\n  "))
	if q.fallback != "" {
		fmt.Fprintf(os.Stderr, "  Enter alone takes %s\n", q.fallback)
	}
	for {
		line, err := readLine(q.hidden)
		if err != nil {
			return "", err
		}
		answer := cmp.Or(strings.TrimSpace(line), q.fallback)
		if err = q.check(answer); err == nil {
			return answer, nil
		}
		fmt.Fprintln(os.Stderr, "✗", err)
	}
}

type choice[T any] struct {
	label string
	value T
}

func choose[T any](title string, choices []choice[T]) (picked T, err error) {
	var lines []string
	for i, c := range choices {
		lines = append(lines, fmt.Sprintf("%d. %s", i+1, c.label))
	}
	_, err = ask(question{title: title, hint: strings.Join(lines, "\n"), fallback: "1", check: func(text string) error {
		for i, c := range choices {
			if name, _, _ := strings.Cut(c.label, " ("); text == strconv.Itoa(i+1) || strings.EqualFold(text, name) {
				picked = c.value
				return nil
			}
		}
		return fmt.Errorf("type a number from 1 to %d", len(choices))
	}})
	return picked, err
}

// readLine makes the terminal raw, so that Ctrl-C cannot leave its echo off.
func readLine(hidden bool) (line string, err error) {
	fd := int(os.Stdin.Fd())
	cooked, err := term.MakeRaw(fd)
	if err != nil {
		return "", err
	}
	editor := term.NewTerminal(struct {
		io.Reader
		io.Writer
	}{os.Stdin, os.Stderr}, "> ")
	if width, height, err := term.GetSize(fd); err == nil && width > 0 {
		_ = editor.SetSize(width, height) // it fails only to write, as reading will
	}
	if hidden {
		line, err = editor.ReadPassword("> ")
	} else {
		line, err = editor.ReadLine()
	}
	if restoreErr := term.Restore(fd, cooked); !errors.Is(err, io.EOF) {
		return line, errors.Join(err, restoreErr)
	}
	fmt.Fprintln(os.Stderr)
	return "", errStopped
}
