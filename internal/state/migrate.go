package state

import (
	"context"
	"errors"
	"fmt"
	"os"

	"chatbot/internal/secret"
	"chatbot/sessions"
	"chatbot/sessions/boltstore"
)

// Migrate copies a state directory's embedded store to Redis, and leaves it as it was.
func Migrate(ctx context.Context, dir string, redisURL secret.Secret) (sessions.Moved, error) {
	if _, err := os.Stat(File(dir)); err != nil {
		return sessions.Moved{}, fmt.Errorf("there is no store to migrate: %w: use the same --config as the gateway", err)
	}
	d, err := Lock(dir)
	if errors.Is(err, ErrInUse) {
		err = fmt.Errorf("a gateway is running on %s: stop it first, so that no message is left behind", dir)
	}
	if err != nil {
		return sessions.Moved{}, err
	}
	defer d.Close()
	file, err := boltstore.Open(File(dir))
	if err != nil {
		return sessions.Moved{}, err
	}
	defer file.Close()
	redis, err := openRedis(ctx, redisURL)
	if err != nil {
		return sessions.Moved{}, err
	}
	defer redis.Close()
	moved, err := sessions.Migration{From: file, To: redis, Origin: d.Replica}.Run(ctx)
	if err != nil {
		err = fmt.Errorf("%w; the file is as it was, and it is safe to run this again", err)
	}
	return moved, err
}

// unmigrated takes a file that it cannot check for one that has threads: the
// migration will name the cause.
func (d *Dir) unmigrated(ctx context.Context, redis sessions.Target) bool {
	if _, err := os.Stat(File(d.Path)); err != nil {
		return false
	}
	file, err := boltstore.Open(File(d.Path))
	if err != nil {
		return true
	}
	defer file.Close()
	pending, err := sessions.Migration{From: file, To: redis, Origin: d.Replica}.Pending(ctx)
	return pending || err != nil
}
