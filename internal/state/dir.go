// Package state opens a replica's state directory, and the store that goes with it.
package state

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"chatbot/sessions"
)

const replicaFile = "replica"

// ErrInUse says that a running gateway has the directory.
var ErrInUse = errors.New("another chatbot is running with this state directory")

// Dir is a state directory that this process alone may change.
type Dir struct {
	Path string
	// Replica is the same at every start, which lets a restart take its threads back.
	Replica sessions.ReplicaID
	lock    *os.File
}

// Lock creates the directory if need be, and holds it until Close or the end of
// the process.
func Lock(path string) (*Dir, error) {
	if err := os.MkdirAll(path, 0o700); err != nil {
		return nil, fmt.Errorf("%w: choose a directory that this user can write to", err)
	}
	name := filepath.Join(path, replicaFile)
	lock, err := os.OpenFile(name, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, fmt.Errorf("%w: choose a directory that this user can write to", err)
	}
	if err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err != nil {
		return nil, errors.Join(fmt.Errorf("%s: %w: stop it, or give this one its own state_dir", path, ErrInUse), lock.Close())
	}
	stored, err := os.ReadFile(name)
	id := strings.TrimSpace(string(stored))
	if err == nil && id == "" {
		id = sessions.NewID()
		_, err = lock.WriteString(id + "\n")
	}
	if err != nil {
		return nil, errors.Join(err, lock.Close())
	}
	return &Dir{Path: path, Replica: sessions.ReplicaID(id), lock: lock}, nil
}

// Close lets another process have the directory.
func (d *Dir) Close() error { return d.lock.Close() }
