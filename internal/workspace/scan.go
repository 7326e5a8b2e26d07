package workspace

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// anvilDir is where Anvil keeps its own files in a checkout.
const anvilDir = ".brokk"

// isAside reports whether a name, at any depth, is never among a thread's changes.
func isAside(name string) bool { return name == anvilDir || name == attachmentsDir }

// bounds limit the work of one patch, or one copy of a folder.
type bounds struct {
	files     int
	bytes     int64 // of the files copied
	patch     int
	smallFile int64 // what is still saved when the whole patch is too large
	time      time.Duration
}

var defaultBounds = bounds{files: 50_000, bytes: 512 << 20, patch: 32 << 20, smallFile: 256 << 10, time: 2 * time.Minute}

func (b bounds) deadline(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, b.time, fmt.Errorf("%w: it took over %s", ErrTooLarge, b.time))
}

// isLarge picks what to leave out of changes that are too large as a whole: one
// build product should not cost the thread its edits.
func (b bounds) isLarge(n node) bool { return n.isFile() && n.stat.Size > b.smallFile }

// scan copies the files of a tree that differ from a base, and are not ignored,
// to a directory of ours. Git works on that copy, which holds no repository,
// no special file, and nothing that can change under it.
type scan struct {
	bounds bounds
	base   listing
	// forced holds paths that count although they are ignored, and their parents.
	forced map[string]bool
	// skip leaves out a node, and all beneath it.
	skip func(node) bool

	// into confines our writes, since an agent can show one name twice: first
	// as a link, then as a directory.
	into    *os.Root
	copied  []string
	omitted []string // skipped or unreadable, so not known to be changed or deleted
	bytes   int64
	buffer  []byte
	ignores ignores
}

// run copies from top to the work tree of g.
func (sc *scan) run(ctx context.Context, top string, g git) (err error) {
	if sc.into, err = os.OpenRoot(g.dir); err != nil {
		return err
	}
	defer sc.into.Close()
	sc.ignores.git = g
	defer sc.ignores.close()
	sc.buffer = make([]byte, 64<<10)
	return sc.enter(ctx, topNode(top))
}

func (sc *scan) enter(ctx context.Context, n node) error {
	dir, err := n.openDir()
	if err != nil {
		return err
	}
	defer dir.Close()
	// Git reads a directory's rules once, so they go first.
	if rules, err := n.child(dir, ".gitignore"); err == nil && rules.isFile() && rules.stat.Size <= 1<<20 {
		if err := sc.copy(rules); err != nil && !vanished(err) && !errors.Is(err, fs.ErrPermission) {
			return err
		}
	}
	return n.each(ctx, dir, func(c node) error {
		err := sc.visit(ctx, c)
		if errors.Is(err, fs.ErrPermission) {
			sc.omitted = append(sc.omitted, c.path)
			return nil
		}
		return err
	})
}

func (sc *scan) visit(ctx context.Context, n node) error {
	if strings.EqualFold(n.name, ".git") || isAside(n.name) || !n.isDir() && !n.isFile() && !n.isLink() {
		return nil
	}
	old := sc.base[n.path]
	if old != nil && (old.mode == modeDir) != n.isDir() {
		if old.mode == modeSubmodule && n.isDir() {
			old.seen = true
			return nil
		}
		old = nil
	}
	if old == nil {
		if ignored, err := sc.ignored(ctx, n); ignored || err != nil {
			return err
		}
	} else if !n.isDir() {
		if same, err := old.matches(n, sc.buffer); same || err != nil {
			old.seen = same
			return err
		}
	}
	if n.tooDeep() || sc.skip != nil && sc.skip(n) {
		sc.omitted = append(sc.omitted, n.path)
		return nil
	}
	if n.isDir() {
		return sc.enter(ctx, n)
	}
	if err := sc.copy(n); err != nil {
		return err
	}
	if old != nil {
		old.seen = true
	}
	if sc.copied = append(sc.copied, n.path); len(sc.copied) > sc.bounds.files {
		return fmt.Errorf("%w: over %d files", ErrTooLarge, sc.bounds.files)
	}
	return nil
}

func (sc *scan) ignored(ctx context.Context, n node) (bool, error) {
	if sc.forced[n.path] {
		return false, nil
	}
	if !n.isDir() {
		return sc.ignores.match(ctx, n.path)
	}
	// Git looks at the disk to tell whether a rule for directories applies.
	if err := sc.into.MkdirAll(n.path, 0o700); err != nil {
		return false, err
	}
	ignored, err := sc.ignores.match(ctx, n.path)
	return ignored, errors.Join(err, sc.into.RemoveAll(n.path))
}

func (sc *scan) copy(n node) error {
	if sc.bytes += n.stat.Size; sc.bytes > sc.bounds.bytes {
		return fmt.Errorf("%w: over %s of files", ErrTooLarge, mebibytes(sc.bounds.bytes))
	}
	if err := errors.Join(sc.into.MkdirAll(filepath.Dir(n.path), 0o700), sc.into.RemoveAll(n.path)); err != nil {
		return err
	}
	if n.isLink() {
		target, err := n.target()
		if err != nil {
			return err
		}
		return sc.into.Symlink(target, n.path)
	}
	f, err := sc.into.OpenFile(n.path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600|fs.FileMode(n.stat.Mode)&0o100)
	if err != nil {
		return err
	}
	return errors.Join(n.copyTo(f, sc.buffer), f.Close())
}
