package workspace

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

// The ways in which a path given to [Workspace.ReadFile] names no file to read.
var (
	ErrNotFound   = errors.New("there is no such file")
	ErrNotRegular = errors.New("it is not a regular file")
	ErrOutside    = errors.New("it is outside the checkout")
)

// ReadFile returns a regular file of the checkout. The path is from there, or
// absolute, and may pass through relative links that stay inside. Errors to
// expect are [ErrNotFound], [ErrNotRegular], [ErrOutside] and [ErrTooLarge].
func (w *Workspace) ReadFile(path string, limit int64) ([]byte, error) {
	name := filepath.Clean(path)
	if inner, err := filepath.Rel(w.Checkout, name); err == nil { // only if it is absolute
		name = inner
	}
	data, err := w.readFile(name, limit)
	if err != nil {
		return nil, fmt.Errorf("read %.200q: %w", path, err)
	}
	return data, nil
}

func (w *Workspace) readFile(name string, limit int64) ([]byte, error) {
	checkout, err := w.openCheckout()
	if err != nil {
		return nil, err
	}
	defer checkout.Close()
	f, err := checkout.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK|syscall.O_NOCTTY, 0)
	var errno syscall.Errno
	switch {
	case err == nil:
	case !errors.As(err, &errno): // os.Root's own refusal, which it does not export
		return nil, ErrOutside
	case errno == syscall.ENXIO || errno == syscall.EOPNOTSUPP: // a socket
		return nil, ErrNotRegular
	case vanished(err) || errno == syscall.ENAMETOOLONG || strings.Contains(name, "\x00"):
		return nil, ErrNotFound
	default:
		return nil, errno
	}
	defer f.Close()
	if info, err := f.Stat(); err != nil || !info.Mode().IsRegular() {
		return nil, ErrNotRegular
	}
	return readAtMost(f, limit)
}

func readAtMost(r io.Reader, limit int64) ([]byte, error) {
	content := capped{limit: int(limit), strict: true}
	if _, err := io.Copy(&content, r); err != nil {
		return nil, err
	}
	return content.kept.Bytes(), nil
}
