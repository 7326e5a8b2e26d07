package workspace

import (
	"context"
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"
)

// node is an entry of a tree that an agent may be changing as we read. It is
// reached from its open parent alone, so no symbolic link is ever followed.
type node struct {
	parent int    // file descriptor
	name   string // in parent
	path   string // from the top of the walk, which is "."
	stat   unix.Stat_t
}

func topNode(dir string) node { return node{parent: unix.AT_FDCWD, name: dir, path: "."} }

func (n node) child(dir *os.File, name string) (node, error) {
	c := node{parent: int(dir.Fd()), name: name, path: path.Join(n.path, name)}
	err := unix.Fstatat(c.parent, name, &c.stat, unix.AT_SYMLINK_NOFOLLOW)
	return c, err
}

func (n node) isDir() bool  { return n.stat.Mode&unix.S_IFMT == unix.S_IFDIR }
func (n node) isFile() bool { return n.stat.Mode&unix.S_IFMT == unix.S_IFREG }
func (n node) isLink() bool { return n.stat.Mode&unix.S_IFMT == unix.S_IFLNK }

// open does not block, even if a FIFO has just taken the node's place.
func (n node) open(flags int) (*os.File, error) {
	for {
		fd, err := unix.Openat(n.parent, n.name, flags|unix.O_RDONLY|unix.O_NOFOLLOW|unix.O_NONBLOCK|unix.O_NOCTTY|unix.O_CLOEXEC, 0)
		if err == nil {
			// Left non-blocking, it would be offered to Go's poller.
			if _, err = unix.FcntlInt(uintptr(fd), unix.F_SETFL, 0); err != nil {
				return nil, errors.Join(err, unix.Close(fd))
			}
			return os.NewFile(uintptr(fd), n.path), nil
		}
		if !errors.Is(err, unix.EINTR) {
			return nil, &fs.PathError{Op: "open", Path: n.path, Err: err}
		}
	}
}

func (n node) openDir() (*os.File, error) { return n.open(unix.O_DIRECTORY) }

// copyTo writes a regular file's content, up to the size that it was seen with.
func (n node) copyTo(w io.Writer, buffer []byte) error {
	f, err := n.open(0)
	if err != nil {
		return err
	}
	defer f.Close()
	if info, err := f.Stat(); err != nil || !info.Mode().IsRegular() {
		return &fs.PathError{Op: "open", Path: n.path, Err: fs.ErrNotExist}
	}
	_, err = io.CopyBuffer(w, io.LimitReader(f, n.stat.Size), buffer)
	return err
}

func (n node) target() (string, error) {
	buffer := make([]byte, unix.PathMax)
	size, err := unix.Readlinkat(n.parent, n.name, buffer)
	if err != nil {
		return "", &fs.PathError{Op: "readlink", Path: n.path, Err: fs.ErrNotExist}
	}
	return string(buffer[:size]), nil
}

// each visits the entries of n, which is open as dir.
func (n node) each(ctx context.Context, dir *os.File, visit func(node) error) error {
	for {
		names, err := dir.Readdirnames(1024)
		if errors.Is(err, io.EOF) || vanished(err) {
			return nil
		} else if err != nil {
			return err
		}
		for _, name := range names {
			if ctx.Err() != nil {
				return context.Cause(ctx)
			}
			c, err := n.child(dir, name)
			if err == nil {
				err = visit(c)
			}
			if err != nil && !vanished(err) {
				return err
			}
		}
	}
}

// vanished reports whether err comes from a node being removed or replaced.
func vanished(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, unix.ELOOP) || errors.Is(err, unix.ENOTDIR) || errors.Is(err, unix.ENXIO)
}

// ownDir reports whether path is a directory and not a link to one, and gives
// back any permission that an agent took from it.
func ownDir(path string) bool {
	info, err := os.Lstat(path)
	if err != nil || !info.IsDir() {
		return false
	}
	return info.Mode()&0o700 == 0o700 || unlock(filepath.Dir(path), filepath.Base(path)) == nil
}

// unlock gives a directory under top back to its owner.
func unlock(top, dir string) error {
	root, err := os.OpenRoot(top)
	if err != nil {
		return err
	}
	defer root.Close()
	return root.Chmod(dir, 0o700)
}

// maxPath bounds the depth of a walk, and so its memory and open files.
const maxPath = unix.PathMax - 512

// survey visits all under top, down to maxPath. On its way it unlocks the
// directories that lack one of the permissions in need.
func survey(ctx context.Context, top string, need fs.FileMode, visit func(node) error) error {
	err := topNode(top).walkBelow(ctx, func(n node) error {
		if n.isDir() && fs.FileMode(n.stat.Mode)&need != need {
			if err := unlock(top, n.path); err != nil {
				return err
			}
		}
		return visit(n)
	})
	if vanished(err) {
		return nil
	}
	return err
}

// walk visits n and all under it, down to maxPath.
func (n node) walk(ctx context.Context, visit func(node) error) error {
	if err := visit(n); err != nil || !n.isDir() || n.tooDeep() {
		return err
	}
	return n.walkBelow(ctx, visit)
}

func (n node) walkBelow(ctx context.Context, visit func(node) error) error {
	dir, err := n.openDir()
	if err != nil {
		return err
	}
	defer dir.Close()
	return n.each(ctx, dir, func(c node) error { return c.walk(ctx, visit) })
}

// reach visits the node at a clean path from top.
func reach(top, to string, visit func(node) error) error {
	n := topNode(top)
	for name := range strings.SplitSeq(to, "/") {
		dir, err := n.openDir()
		if err != nil {
			return err
		}
		defer dir.Close()
		if n, err = n.child(dir, name); err != nil {
			return err
		}
	}
	return visit(n)
}

func (n node) tooDeep() bool { return len(n.path) > maxPath }

// removeTree removes dir, however an agent locked or nested what is in it.
func removeTree(ctx context.Context, dir string) error {
	if err := os.RemoveAll(dir); err == nil || !ownDir(dir) {
		return err
	}
	for hoisted := true; hoisted; {
		hoisted = false
		err := survey(ctx, dir, 0o700, func(n node) error {
			if !n.isDir() || !n.tooDeep() {
				return nil
			}
			hoisted = true
			return unix.Renameat(n.parent, n.name, unix.AT_FDCWD, filepath.Join(dir, rand.Text()))
		})
		if err != nil {
			return err
		}
	}
	return os.RemoveAll(dir)
}
