package workspace

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// These helpers keep a path that someone else chose within one directory.

func (w *Workspace) openCheckout() (*os.Root, error) {
	dir, err := os.OpenRoot(filepath.Dir(w.Root))
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	root, err := openWithin(dir, filepath.Base(w.Root))
	if err != nil {
		return nil, err
	}
	defer root.Close()
	return openWithin(root, filepath.Base(w.Checkout))
}

// openWithin opens a directory of parent, but not a link to one.
func openWithin(parent *os.Root, name string) (*os.Root, error) {
	dir, err := parent.OpenRoot(name + "/.") // the dot keeps a FIFO from being opened
	if err != nil {
		return nil, err
	}
	opened, openedErr := dir.Stat(".")
	named, namedErr := parent.Lstat(name)
	if openedErr != nil || namedErr != nil || !os.SameFile(opened, named) {
		return nil, errors.Join(fmt.Errorf("%s is not a plain folder", name), openedErr, namedErr, dir.Close())
	}
	return dir, nil
}

// createFile writes a file that does not exist yet. Of mode it keeps only
// whether the file is executable.
func createFile(dir *os.Root, name string, mode fs.FileMode, content io.Reader) error {
	f, err := dir.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600|mode&0o100)
	if err != nil {
		return err
	}
	_, err = io.Copy(f, content)
	if err = errors.Join(err, f.Close()); err != nil {
		return errors.Join(err, dir.Remove(name))
	}
	return nil
}
