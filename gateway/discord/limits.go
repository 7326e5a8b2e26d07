package discord

import (
	"net/http"
	"strconv"
	"sync"
	"time"

	"chatbot/gateway"
	"chatbot/internal/ids"
)

// globalBudget allows 45 calls a second, and at most 48 in any one. Look-ups and
// starting threads are not charged to it: the gate keeps the sum under Discord's 50.
var globalBudget = gateway.Budget{Key: prefix + "all", Every: 22 * time.Millisecond, Burst: 3, Reserve: 1}

// budgets charges every kind of write to one budget per Discord channel, since
// Discord may count them together. However its 5-second window falls, the window
// holds at most five calls of progress. When a call from the reserve would be the
// sixth, Discord has said that none remain, and the gate holds it until the window ends.
func budgets(_ gateway.Call, in ids.Channel, thread ids.Thread) []gateway.Budget {
	key := string(in)
	if t, err := parseThread(thread); err == nil {
		key = string(channelID(t.id))
	}
	return []gateway.Budget{{Key: key, Every: 1020 * time.Millisecond, Burst: 2, Reserve: 1}, globalBudget}
}

// gate turns away calls that Discord has said, or is sure, to refuse: too many
// refusals get the machine's address banned.
type gate struct {
	// shared names the bucket of a route, which other routes may have too.
	shared *gateway.Cache[string, string]
	closed *gateway.Cache[bucket, time.Time]

	mu          sync.Mutex // guards all below
	globalUntil time.Time
	recent      [48]time.Time // a ring of the latest calls, the oldest at next
	next        int
}

type bucket struct {
	name  string
	major snowflake
}

func newGate() *gate {
	return &gate{
		shared: gateway.NewCache[string, string](100, 24*time.Hour),
		closed: gateway.NewCache[bucket, time.Time](10_000, 24*time.Hour),
	}
}

func (g *gate) bucket(r request) bucket {
	if shared, ok := g.shared.Get(r.route); ok {
		return bucket{shared, r.major}
	}
	return bucket{r.route, r.major}
}

// admit counts a call, or says how long it must wait.
func (g *gate) admit(r request) error {
	until, _ := g.closed.Get(g.bucket(r))
	if wait := time.Until(until); wait > 0 {
		return &gateway.RateLimitError{RetryAfter: wait, Foreseen: true}
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	const window = 1020 * time.Millisecond // a second, and what the network may squeeze out of it
	if wait := max(time.Until(g.globalUntil), time.Until(g.recent[g.next].Add(window))); wait > 0 {
		return &gateway.RateLimitError{RetryAfter: wait, Global: true, Foreseen: true}
	}
	g.recent[g.next] = time.Now()
	g.next = (g.next + 1) % len(g.recent)
	return nil
}

// observe learns from an answer's headers, and from the limit that it reports, if any.
func (g *gate) observe(r request, header http.Header, limit *gateway.RateLimitError) {
	if shared := header.Get("X-RateLimit-Bucket"); shared != "" {
		g.shared.Put(r.route, shared)
	}
	switch {
	case limit != nil && limit.Global:
		g.mu.Lock()
		defer g.mu.Unlock()
		g.globalUntil = time.Now().Add(limit.RetryAfter)
	case limit != nil:
		g.closed.Put(g.bucket(r), time.Now().Add(limit.RetryAfter))
	case header.Get("X-RateLimit-Remaining") == "0":
		g.closed.Put(g.bucket(r), time.Now().Add(headerWait(header, "X-RateLimit-Reset-After")))
	}
}

func headerWait(header http.Header, name string) time.Duration {
	n, _ := strconv.ParseFloat(header.Get(name), 64)
	return seconds(n)
}

func seconds(n float64) time.Duration { return time.Duration(n * float64(time.Second)) }
