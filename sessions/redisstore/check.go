package redisstore

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/redis/go-redis/v9"

	"chatbot/internal/checkup"
)

// Check tries a URL as [Open] does, and then whether that Redis keeps strangers out
// and data in. It writes nothing.
func Check(ctx context.Context, url string) (found checkup.Findings) {
	b, err := Open(ctx, url)
	if err != nil {
		found.Fail("REDIS_URL: %v: correct it, or unset it to keep threads in a local file", err)
		return found
	}
	defer b.Close()
	master, servers, err := b.link.servers(ctx)
	if err != nil {
		found.Fail("cannot list the cluster's nodes (%v): see that CLUSTER INFO says it is ok", err)
		return found
	}
	found.Pass("Redis answers at %s", master.Options().Addr)
	b.link.checkLocked(ctx, servers, &found)
	info, err := master.InfoMap(ctx).Result()
	if err != nil {
		found.Warn("cannot read its settings (%v): allow this user +info, or see for yourself that it has appendonly yes and maxmemory-policy noeviction", err)
		return found
	}
	checkKeeping(info, &found)
	return found
}

// servers returns the master that has our keys, and every address that we know of.
func (l *link) servers(ctx context.Context) (master *redis.Client, all []string, err error) {
	all = slices.Clone(l.hosts)
	if cluster, ok := l.client().(*redis.ClusterClient); ok {
		var mu sync.Mutex // guards all
		err = cluster.ForEachShard(ctx, func(_ context.Context, node *redis.Client) error {
			mu.Lock()
			defer mu.Unlock()
			all = append(all, node.Options().Addr)
			return nil
		})
		if err == nil {
			master, err = cluster.MasterForKey(ctx, prefix)
		}
	} else {
		master = l.client().(*redis.Client)
		all = append(all, master.Options().Addr)
	}
	return master, slices.Compact(slices.Sorted(slices.Values(all))), err
}

// checkLocked knocks without a login, since a password in the URL does not show
// that the default user needs one.
func (l *link) checkLocked(ctx context.Context, servers []string, found *checkup.Findings) {
	before := len(*found)
	for _, server := range servers {
		stranger := redis.NewClient(l.options(server, login{}, 0).Simple())
		switch err := stranger.Ping(ctx).Err(); {
		case err == nil:
			found.Fail("%s asks for no password, so a command that an agent runs could read and change every thread and approval: "+
				"set requirepass there, or turn its default user off, and put the password in REDIS_URL", server)
		case !redis.IsAuthError(err) && !redis.IsPermissionError(err):
			found.Warn("cannot tell whether %s asks for a password (%v): see that it is up", server, err)
		}
		_ = stranger.Close()
	}
	if len(*found) == before {
		found.Pass("it asks for a password")
	}
}

func checkKeeping(info map[string]map[string]string, found *checkup.Findings) {
	var major, minor int
	version := info["Server"]["redis_version"]
	if _, err := fmt.Sscanf(version, "%d.%d", &major, &minor); err == nil && slices.Compare([]int{major, minor}, []int{6, 2}) < 0 {
		found.Fail("it is Redis %s: upgrade to 6.2 or later", version)
	}
	const persist = "set appendonly yes"
	switch {
	case info["Persistence"]["aof_enabled"] == "1":
		found.Pass("it logs its writes to disk")
	case strings.Trim(info["Replication"]["connected_slaves"], "0") != "":
		found.Warn("only its replicas keep recent writes, which are lost if all restart: %s", persist)
	default:
		found.Fail("a restart of Redis loses recent questions and answers: %s", persist)
	}
	const keep = "set maxmemory-policy noeviction"
	switch policy := info["Memory"]["maxmemory_policy"]; {
	case policy == "noeviction":
		found.Pass("it evicts nothing")
	case info["Memory"]["maxmemory"] == "0":
		found.Warn("its policy %q will evict threads once it has a maxmemory: %s", policy, keep)
	default:
		found.Fail("its policy %q evicts threads when memory runs short: %s", policy, keep)
	}
}
