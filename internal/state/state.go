// Package state opens a replica's state directory, and the store that goes with it.
package state

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	neturl "net/url"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"chatbot/internal/secret"
	"chatbot/sessions"
	"chatbot/sessions/boltstore"
	"chatbot/sessions/redisstore"
)

const (
	replicaFile = "replica"
	storeFile   = "store.db"
	socketFile  = "store.sock"
)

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

// Store is an open store.
type Store struct {
	*sessions.Store
	// Unmigrated is set on Redis if the directory's file has threads that were never copied there.
	Unmigrated bool
	// file is nil on Redis.
	file   *boltstore.Backend
	socket string
}

// Open opens Redis if there is a URL for it, and otherwise the directory's file.
func (d *Dir) Open(ctx context.Context, redisURL secret.Secret, keep sessions.Retention) (*Store, error) {
	if redisURL != "" {
		backend, err := openRedis(ctx, redisURL)
		if err != nil {
			return nil, err
		}
		store, err := over(ctx, backend, keep)
		return &Store{Store: store, Unmigrated: err == nil && d.unmigrated(ctx, backend)}, err
	}
	file, err := boltstore.Open(File(d.Path))
	if err != nil {
		return nil, err
	}
	store, err := over(ctx, file, keep)
	return &Store{Store: store, file: file, socket: filepath.Join(d.Path, socketFile)}, err
}

// Reset deletes the directory's store file.
func (d *Dir) Reset() error { return os.RemoveAll(File(d.Path)) }

// Share lets [Visit] reach a store file until ctx ends.
func (s *Store) Share(ctx context.Context) error {
	if s.file == nil {
		return nil
	}
	_ = os.Remove(s.socket) // left by a killed process, if it is there
	listener, err := new(net.ListenConfig).Listen(ctx, "unix", s.socket)
	if err != nil {
		return fmt.Errorf("%w (a socket's path may be about 100 bytes long)", err)
	}
	if err := os.Chmod(s.socket, 0o600); err != nil {
		return errors.Join(err, listener.Close())
	}
	return s.file.Serve(ctx, listener)
}

// Visit opens the store for a command, whether or not a gateway is running on it.
func Visit(ctx context.Context, dir string, redisURL secret.Secret, keep sessions.Retention) (*sessions.Store, error) {
	if redisURL != "" {
		backend, err := openRedis(ctx, redisURL)
		if err != nil {
			return nil, err
		}
		return over(ctx, backend, keep)
	}
	path := File(dir)
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("there is no store in %s: use the same --config, or REDIS_URL, as the gateway (terminal chats are not kept)", dir)
	}
	file, err := boltstore.Open(path)
	if err == nil {
		return over(ctx, file, keep)
	}
	if !errors.Is(err, boltstore.ErrLocked) {
		return nil, err
	}
	remote, err := boltstore.Dial(ctx, filepath.Join(dir, socketFile))
	if err != nil {
		return nil, err
	}
	return over(ctx, remote, keep)
}

// RedisPasswords lists those in a URL, which are secrets by themselves too.
func RedisPasswords(url secret.Secret) (passwords []secret.Secret) {
	for _, password := range redisstore.Passwords(string(url)) {
		passwords = append(passwords, secret.Secret(password), secret.Secret(neturl.QueryEscape(password)))
	}
	return passwords
}

func openRedis(ctx context.Context, url secret.Secret) (*redisstore.Backend, error) {
	backend, err := redisstore.Open(ctx, string(url))
	if err != nil {
		return nil, fmt.Errorf("REDIS_URL: %w: correct it, or unset it to keep threads in a local file", err)
	}
	return backend, nil
}

func over(ctx context.Context, backend sessions.Backend, keep sessions.Retention) (*sessions.Store, error) {
	store, err := sessions.Open(ctx, backend, keep)
	if err != nil {
		return nil, errors.Join(err, backend.Close())
	}
	return store, nil
}
