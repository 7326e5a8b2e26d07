package acp

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"log/slog"
	"os"
	"strings"
	"syscall"
	"time"
)

const (
	// maxPipe is the most that a pipe holds.
	maxPipe       = 1 << 20
	maxStderrLine = 4 << 10
	maxStderrTail = 4 << 10
)

// outputPipe reads an agent's output. It ends when the agent does, even if some other process holds the pipe open.
type outputPipe struct {
	file    *os.File
	drained int // bytes read since finish
}

// finish makes Read return what is in the pipe and then io.EOF.
func (p *outputPipe) finish() { _ = p.file.SetReadDeadline(time.Now()) }

func (p *outputPipe) Read(b []byte) (int, error) {
	n, err := p.file.Read(b)
	if !errors.Is(err, os.ErrDeadlineExceeded) {
		return n, err
	}
	// Past its deadline a file refuses even data that is waiting. The descriptor itself does not block.
	raw, err := p.file.SyscallConn()
	if err == nil {
		err = raw.Control(func(fd uintptr) { n, _ = syscall.Read(int(fd), b) })
	}
	if err != nil || n <= 0 || p.drained >= maxPipe {
		return 0, io.EOF
	}
	p.drained += n
	return n, nil
}

// logStderr logs the start of each line until r ends, and returns the last lines.
func logStderr(r io.Reader, log *slog.Logger) string {
	lines := bufio.NewReaderSize(r, maxStderrLine)
	var tail []byte
	for midLine := false; ; {
		line, more, err := lines.ReadLine()
		if err != nil {
			return strings.ToValidUTF8(string(bytes.TrimSpace(tail)), "")
		}
		if !midLine {
			log.Debug("agent stderr", "line", string(line))
			tail = append(append(tail, line...), '\n')
			tail = tail[max(0, len(tail)-maxStderrTail):]
		}
		midLine = more
	}
}
