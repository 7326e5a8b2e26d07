package redisstore

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/cenkalti/backoff/v7"
	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/logging"
	"github.com/redis/go-redis/v9/maintnotifications"
)

// The library would print, unstructured, the errors that it also returns.
func init() { logging.Disable() }

// link leads to whichever server has our keys.
type link struct {
	address
	unwatch  context.CancelFunc
	watching sync.WaitGroup

	mu      sync.Mutex // guards current
	current redis.UniversalClient
}

func connect(ctx context.Context, a address) (*link, error) {
	watch, unwatch := context.WithCancel(context.WithoutCancel(ctx))
	l := &link{address: a, unwatch: unwatch}
	var err error
	if a.master == "" {
		err = l.discover(ctx)
	} else {
		err = l.follow(ctx, watch)
	}
	if err == nil {
		// An ACL user is given no channels unless someone thinks of it.
		_, err = call(ctx, l, func(c redis.Cmdable) (int64, error) { return c.Publish(ctx, wakeChannel, "").Result() })
	}
	if err == nil {
		return l, nil
	}
	if !a.tls && (errors.Is(err, io.EOF) || errors.Is(err, syscall.ECONNRESET)) {
		err = fmt.Errorf("%w (if it wants TLS, write rediss://)", err)
	}
	where := strings.Join(a.hosts, ",")
	if master, ok := l.client().(*redis.Client); ok && a.master != "" {
		where = master.Options().Addr + ", which the sentinels name"
	}
	return nil, errors.Join(fmt.Errorf("reach Redis at %s: %w", where, err), l.close())
}

// discover asks the first host that answers what it is.
func (l *link) discover(ctx context.Context) error {
	var hello []string
	var err error
	for _, host := range l.hosts {
		l.use(redis.NewClient(l.options(host, l.login, l.db).Simple()))
		hello, err = retry(ctx, func() ([]string, error) { return greet(ctx, l.client()) })
		if err == nil {
			break
		}
	}
	switch {
	case err != nil:
		return err
	case slices.Contains(hello, "cluster"):
		options := l.options("", l.login, 0).Cluster()
		options.Addrs, options.MaxRedirects, options.DisableRoutingPolicies = l.hosts, 1, true
		if l.tls {
			options.TLSConfig = &tls.Config{} // only so that it picks the nodes' TLS ports: the dialer does the rest
		}
		l.use(redis.NewClusterClient(options))
	case slices.Contains(hello, "sentinel"):
		return errors.New("it is a sentinel: write redis+sentinel://host:26379/master-name")
	case len(l.hosts) > 1:
		return errors.New("several hosts must be a cluster's nodes or, with redis+sentinel://, sentinels")
	case slices.Contains(hello, "replica"):
		return errors.New("it is a read-only replica: name its master")
	}
	return nil
}

// greet returns the words of the server's HELLO, which needs no permission and
// holds its mode and role.
func greet(ctx context.Context, c redis.UniversalClient) (words []string, err error) {
	reply, err := c.Do(ctx, "HELLO", 2).Slice()
	for _, item := range reply {
		if word, ok := item.(string); ok {
			words = append(words, word)
		}
	}
	return words, err
}

func (a address) options(host string, as login, db int) *redis.UniversalOptions {
	return &redis.UniversalOptions{
		Addrs: []string{host}, Username: as.user, Password: as.password, DB: db,
		Protocol: 2, DisableIdentity: true, MaintNotificationsConfig: &maintnotifications.Config{Mode: maintnotifications.ModeDisabled},
		// The dialer's connections time out by themselves, and retry does the repeating.
		Dialer: a.dial, DialerRetries: 1, ReadTimeout: -1, WriteTimeout: -1, MaxRetries: -1,
		ContextTimeoutEnabled: true, PoolTimeout: silence,
		// A firewall forgets idle connections without a word.
		ConnMaxIdleTime: time.Minute,
		// Each connection keeps its buffers, and few calls would fill larger ones.
		ReadBufferSize: 4 << 10, WriteBufferSize: 8 << 10,
	}
}

func (l *link) client() redis.UniversalClient {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.current
}

// use closes the client before, which breaks off its calls and subscriptions.
func (l *link) use(next redis.UniversalClient) {
	l.mu.Lock()
	last := l.current
	l.current = next
	l.mu.Unlock()
	if last != nil {
		_ = last.Close()
	}
}

func (l *link) close() error {
	l.unwatch()
	l.watching.Wait()
	if c := l.client(); c != nil {
		return c.Close()
	}
	return nil
}

// call runs commands that are safe to repeat.
func call[T any](ctx context.Context, l *link, commands func(redis.Cmdable) (T, error)) (T, error) {
	return retry(ctx, func() (T, error) {
		c := l.client()
		result, err := commands(c)
		if errors.Is(err, redis.Nil) {
			return result, nil
		}
		if cluster, ok := c.(*redis.ClusterClient); ok && err != nil {
			cluster.ReloadState(ctx) // a dead master redirects nobody
		}
		return result, err
	})
}

// retry rides out a restart or one silent connection, and yet fails in about two
// seconds, while an event can still be turned down.
func retry[T any](ctx context.Context, attempt func() (T, error)) (T, error) {
	pace := &backoff.ExponentialBackOff{InitialInterval: 20 * time.Millisecond, Multiplier: 2, MaxInterval: silence / 4}
	result, err := backoff.Retry(ctx, attempt, backoff.WithBackOff(pace), backoff.WithMaxElapsedTime(silence+silence/4))
	return result, backoff.LastError(err)
}
