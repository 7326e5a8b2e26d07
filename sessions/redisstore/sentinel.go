package redisstore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"
)

// askEvery bounds how long writes go to a master that the sentinels have replaced.
const askEvery = 250 * time.Millisecond

// follow finds the master, and then keeps to whichever the sentinels name until
// watch ends. While none of them answers, the last master stays.
//
// The library's own failover client listens to one sentinel only, and so misses a
// failover when that one is lost together with the master.
func (l *link) follow(ctx, watch context.Context) error {
	sentinels := make([]*redis.SentinelClient, len(l.hosts))
	for i, host := range l.hosts {
		sentinels[i] = redis.NewSentinelClient(l.options(host, l.sentinelLogin, 0).Simple())
	}
	var held opinion
	look := func(ctx context.Context) (opinion, error) {
		latest, silent := poll(ctx, sentinels, l.master)
		if latest.err != nil {
			return held, fmt.Errorf("ask the sentinels for %s: %w", l.master, silent)
		}
		// Epochs start again when sentinels are set up anew, but it takes all of them to say so.
		if allAnswered := silent == nil; latest.epoch < held.epoch && !allAnswered {
			return held, nil
		}
		if latest.master != held.master {
			l.use(redis.NewClient(l.options(latest.master, l.login, l.db).Simple()))
		}
		held = latest
		return held, nil
	}
	_, err := retry(ctx, func() (opinion, error) { return look(ctx) })
	l.watching.Go(func() {
		for watch.Err() == nil {
			select {
			case <-time.After(askEvery):
				_, _ = look(watch)
			case <-watch.Done():
			}
		}
		for _, sentinel := range sentinels {
			_ = sentinel.Close()
		}
	})
	if redis.IsAuthError(err) {
		return fmt.Errorf("%w (sentinels are given the options sentinel_username and sentinel_password)", err)
	}
	return err
}

// opinion is one sentinel's. Each failover raises the epoch.
type opinion struct {
	master string
	epoch  int
	err    error
}

// poll returns the opinion of the sentinel that knows of the latest failover, and
// the errors of those that gave none.
func poll(ctx context.Context, sentinels []*redis.SentinelClient, name string) (latest opinion, silent error) {
	opinions := make([]opinion, len(sentinels))
	var asking sync.WaitGroup
	for i, sentinel := range sentinels {
		asking.Go(func() { opinions[i] = ask(ctx, sentinel, name) })
	}
	asking.Wait()
	for _, o := range opinions {
		silent = errors.Join(silent, o.err)
	}
	return slices.MaxFunc(opinions, func(a, b opinion) int { return cmp.Compare(a.epoch, b.epoch) }), silent
}

func ask(ctx context.Context, sentinel *redis.SentinelClient, name string) opinion {
	about, err := sentinel.Master(ctx, name).Result()
	if err != nil {
		return opinion{epoch: -1, err: err}
	}
	// In the midst of a failover, only this command has the address that goes with the epoch.
	at, err := sentinel.GetMasterAddrByName(ctx, name).Result()
	if len(at) != 2 {
		return opinion{epoch: -1, err: cmp.Or(err, errors.New("no address"))}
	}
	epoch, _ := strconv.Atoi(about["config-epoch"])
	return opinion{master: net.JoinHostPort(at[0], at[1]), epoch: epoch}
}
