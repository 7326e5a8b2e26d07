// Package redisstore is the sessions backend that replicas share. It needs
// Redis 6.2 or later.
package redisstore

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"net/url"
	"strconv"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/logging"

	"chatbot/internal/ids"
	"chatbot/sessions"
)

// All keys share one hash tag, so that a script may touch any of them.
const (
	prefix      = "{chatbot}:"
	allKey      = prefix + "threads" // sorted by expiry
	workingKey  = prefix + "working"
	wakeChannel = prefix + "wake"
)

func recordKey(id ids.Thread) string { return prefix + "thread:" + string(id) }
func valueKey(key string) string     { return prefix + "value:" + key }
func logKey(name string) string      { return prefix + "log:" + name }
func bucketKey(key string) string    { return prefix + "bucket:" + key }

var (
	//go:embed write.lua
	writeSource string
	writeScript = redis.NewScript(writeSource)
	//go:embed take.lua
	takeSource string
	takeScript = redis.NewScript(takeSource)
)

// The library would print, unstructured, the errors that it also returns.
func init() { logging.Disable() }

// Backend is a connection to Redis.
type Backend struct {
	client *redis.Client
}

// Open connects to a redis://, rediss:// or unix:// URL. No error holds its password.
func Open(ctx context.Context, address string) (*Backend, error) {
	options, err := redis.ParseURL(address)
	if _, quotesURL := errors.AsType[*url.Error](err); quotesURL {
		err = errors.New("special characters in a password must be percent-encoded")
	}
	if err != nil {
		return nil, fmt.Errorf("not of the form redis://:password@host:6379/0: %w", err)
	}
	options.ContextTimeoutEnabled = true
	b := &Backend{client: redis.NewClient(options)}
	if err := b.client.Ping(ctx).Err(); err != nil {
		return nil, errors.Join(fmt.Errorf("reach Redis at %s: %w", options.Addr, err), b.Close())
	}
	return b, nil
}

// Close ends the connection.
func (b *Backend) Close() error { return b.client.Close() }

// Load implements [sessions.Reader].
func (b *Backend) Load(ctx context.Context, id ids.Thread) (sessions.Record, error) {
	fields, err := b.client.HGetAll(ctx, recordKey(id)).Result()
	if err != nil {
		return sessions.Record{}, fmt.Errorf("load %s from Redis: %w", id, err)
	}
	if len(fields) == 0 {
		return sessions.Record{}, nil
	}
	return sessions.Record{Data: []byte(fields["data"]), Version: fields["version"]}, nil
}

// Get implements [sessions.Reader].
func (b *Backend) Get(ctx context.Context, key string) (string, error) {
	data, err := b.client.Get(ctx, valueKey(key)).Result()
	if err != nil && !errors.Is(err, redis.Nil) {
		return "", fmt.Errorf("get %s from Redis: %w", key, err)
	}
	return data, nil
}

// Read implements [sessions.Reader].
func (b *Backend) Read(ctx context.Context, r sessions.Range) ([]sessions.Logged, error) {
	read, from, to := b.client.XRangeN, "-", "+"
	if r.Backwards {
		read, from, to = b.client.XRevRangeN, "+", "-"
	}
	if r.Past != (sessions.Position{}) {
		from = fmt.Sprintf("(%d-%d", r.Past.Millis, r.Past.Seq)
	}
	messages, err := read(ctx, logKey(r.Log), from, to, int64(r.Limit)).Result()
	if err != nil {
		return nil, fmt.Errorf("read %s from Redis: %w", r.Log, err)
	}
	entries := make([]sessions.Logged, len(messages))
	for i, m := range messages {
		if _, err := fmt.Sscanf(m.ID, "%d-%d", &entries[i].At.Millis, &entries[i].At.Seq); err != nil {
			return nil, fmt.Errorf("read %s from Redis: %w", r.Log, err)
		}
		data, _ := m.Values["data"].(string)
		entries[i].Data = []byte(data)
	}
	return entries, nil
}

// Threads implements [sessions.Reader].
func (b *Backend) Threads(ctx context.Context, working bool) ([]ids.Thread, error) {
	key := allKey
	if working {
		key = workingKey
	}
	unexpired := redis.ZRangeArgs{Key: key, ByScore: true, Start: strconv.FormatInt(time.Now().UnixMilli(), 10), Stop: "+inf"}
	names, err := b.client.ZRangeArgs(ctx, unexpired).Result()
	if err != nil {
		return nil, fmt.Errorf("list threads in Redis: %w", err)
	}
	threads := make([]ids.Thread, len(names))
	for i, name := range names {
		threads[i] = ids.Thread(name)
	}
	return threads, nil
}

// Wakeups implements [sessions.Backend].
func (b *Backend) Wakeups(ctx context.Context, wake func(ids.Thread)) error {
	subscription := b.client.Subscribe(ctx, wakeChannel)
	messages := subscription.Channel() // subscribes again after each reconnection
	for {
		select {
		case m, open := <-messages:
			if !open {
				return redis.ErrClosed
			}
			wake(ids.Thread(m.Payload))
		case <-ctx.Done():
			return subscription.Close()
		}
	}
}

// Take implements [sessions.Backend].
func (b *Backend) Take(ctx context.Context, buckets []sessions.Bucket) (time.Duration, error) {
	return b.take(ctx, 0, buckets...)
}

// Pause implements [sessions.Backend].
func (b *Backend) Pause(ctx context.Context, bucket sessions.Bucket, d time.Duration) error {
	bucket.Spare = 0
	_, err := b.take(ctx, max(d, time.Microsecond), bucket)
	return err
}

func (b *Backend) take(ctx context.Context, pause time.Duration, buckets ...sessions.Bucket) (time.Duration, error) {
	var keys []string
	args := []any{pause.Microseconds()}
	for _, bucket := range buckets {
		keys = append(keys, bucketKey(bucket.Key))
		args = append(args, bucket.Every.Microseconds(), bucket.Burst-bucket.Spare)
	}
	wait, err := takeScript.Run(ctx, b.client, keys, args...).Int64()
	if err != nil {
		return 0, fmt.Errorf("take a token in Redis: %w", err)
	}
	return time.Duration(wait) * time.Microsecond, nil
}
