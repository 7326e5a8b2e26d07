// Package redisstore is the sessions backend that replicas share. It needs
// Redis 6.2 or later: a single server, a master under Sentinel, or a cluster.
package redisstore

import (
	"context"
	_ "embed"
	"fmt"
	"strconv"
	"time"

	"github.com/redis/go-redis/v9"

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
func receiptKey(id string) string    { return prefix + "receipt:" + id }
func draftKey(id string) string      { return prefix + "draft:" + id }
func bucketKey(key string) string    { return prefix + "bucket:" + key }

var (
	//go:embed write.lua
	writeSource string
	writeScript = redis.NewScript(writeSource)
	//go:embed merge.lua
	mergeSource string
	mergeScript = redis.NewScript(mergeSource)
	//go:embed take.lua
	takeSource string
	takeScript = redis.NewScript(takeSource)
)

// Backend is a connection to Redis. A call that gets no answer fails in about two
// seconds, and calls work again as soon as there is a master to take them.
type Backend struct {
	link *link
}

// Open connects to a URL of one of these forms. No error holds its passwords.
//
//	redis[s]://[user:password@]host[:port][/db]
//	redis[s]://[user:password@]node[:port][,node…]
//	redis[s]+sentinel://[user:password@]sentinel[:port][,sentinel…]/master[/db][?sentinel_username=…&sentinel_password=…]
//	unix://[user:password@]/path[?db=…]
func Open(ctx context.Context, url string) (*Backend, error) {
	a, err := parseAddress(url)
	if err != nil {
		return nil, err
	}
	l, err := connect(ctx, a)
	if err != nil {
		return nil, err
	}
	return &Backend{link: l}, nil
}

// Close ends the connection.
func (b *Backend) Close() error { return b.link.close() }

// Load implements [sessions.Reader].
func (b *Backend) Load(ctx context.Context, id ids.Thread) (sessions.Record, error) {
	fields, err := call(ctx, b.link, func(c redis.Cmdable) (map[string]string, error) {
		return c.HGetAll(ctx, recordKey(id)).Result()
	})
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
	data, err := call(ctx, b.link, func(c redis.Cmdable) (string, error) { return c.Get(ctx, valueKey(key)).Result() })
	if err != nil {
		return "", fmt.Errorf("get %s from Redis: %w", key, err)
	}
	return data, nil
}

// Read implements [sessions.Reader].
func (b *Backend) Read(ctx context.Context, r sessions.Range) ([]sessions.Logged, error) {
	read, from, to := redis.Cmdable.XRangeN, "-", "+"
	if r.Backwards {
		read, from, to = redis.Cmdable.XRevRangeN, "+", "-"
	}
	if r.Past != (sessions.Position{}) {
		from = "(" + streamID(r.Past)
	}
	messages, err := call(ctx, b.link, func(c redis.Cmdable) ([]redis.XMessage, error) {
		return read(c, ctx, logKey(r.Log), from, to, int64(r.Limit)).Result()
	})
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
	return b.list(ctx, key, 0)
}

// Latest implements [sessions.Reader].
func (b *Backend) Latest(ctx context.Context, n int) ([]ids.Thread, error) {
	return b.list(ctx, allKey, n)
}

// list returns the threads of a set that expire last: n of them, or all for 0.
func (b *Backend) list(ctx context.Context, key string, n int) ([]ids.Thread, error) {
	unexpired := &redis.ZRangeBy{Min: strconv.FormatInt(time.Now().UnixMilli(), 10), Max: "+inf", Count: int64(n)}
	names, err := call(ctx, b.link, func(c redis.Cmdable) ([]string, error) { return c.ZRevRangeByScore(ctx, key, unexpired).Result() })
	if err != nil {
		return nil, fmt.Errorf("list threads in Redis: %w", err)
	}
	threads := make([]ids.Thread, len(names))
	for i, name := range names {
		threads[i] = ids.Thread(name)
	}
	return threads, nil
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
	// A repeat may take a second token, which errs on the safe side.
	wait, err := call(ctx, b.link, func(c redis.Cmdable) (int64, error) { return takeScript.Run(ctx, c, keys, args...).Int64() })
	if err != nil {
		return 0, fmt.Errorf("take a token in Redis: %w", err)
	}
	return time.Duration(wait) * time.Microsecond, nil
}
