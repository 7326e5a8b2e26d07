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

	"chatbot/internal/secret"
	"chatbot/sessions"
	"chatbot/sessions/boltstore"
	"chatbot/sessions/redisstore"
)

const (
	storeFile  = "store.db"
	socketFile = "store.sock"
)

// File is the path of a state directory's embedded store.
func File(dir string) string { return filepath.Join(dir, storeFile) }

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
