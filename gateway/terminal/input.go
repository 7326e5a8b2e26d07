package terminal

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/muesli/cancelreader"
)

const (
	maxInput = 1 << 20
	// typeAhead is how many inputs may wait, so that keys are read, and their time
	// noted, even while a handler is slow.
	typeAhead = 64
)

var errTooLong = errors.New("a question may be at most 1 MiB long")

// input is one thing that the person did: a line, Ctrl-C, or the end.
type input struct {
	text string
	// began is when the first of the text was read.
	began time.Time
	// interrupt is Ctrl-C, and discarded says that it cleared a draft.
	interrupt, discarded bool
	// end is io.EOF, or why no more can be read.
	end error
}

// source reads inputs until it fails, or emit reports that no more are wanted.
type source func(r io.Reader, emit func(input) bool) error

// listen runs a source. stop waits for it, unless in is neither a terminal nor a
// pipe: then a read cannot be interrupted, and the source ends after the next.
func listen(ctx context.Context, in io.Reader, read source) (inputs <-chan input, stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	reader, err := cancelreader.NewReader(in)
	if err == nil { // it refuses regular files, which never block
		in = reader
	}
	queue, done := make(chan input, typeAhead), make(chan struct{})
	emit := func(in input) bool {
		select {
		case queue <- in:
			return true
		case <-ctx.Done():
			return false
		}
	}
	go func() {
		defer close(done)
		emit(input{end: read(in, emit)})
	}()
	return queue, func() {
		cancel()
		if err != nil {
			<-done
		} else if reader.Cancel() {
			<-done
			reader.Close()
		}
	}
}

func readLines(r io.Reader, emit func(input) bool) error {
	lines := bufio.NewScanner(r)
	lines.Buffer(nil, maxInput)
	for lines.Scan() {
		if !emit(input{text: lines.Text(), began: time.Now()}) {
			break
		}
	}
	switch err := lines.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		return errTooLong
	case err != nil:
		return fmt.Errorf("read the input: %w", err)
	}
	return io.EOF
}
