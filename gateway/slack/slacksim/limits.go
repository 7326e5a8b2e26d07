package slacksim

import (
	"math"
	"net/http"
	"strings"
	"time"

	"golang.org/x/time/rate"
)

// inFlight is how long after a 429 a call may arrive that left before it.
const inFlight = 500 * time.Millisecond

// penalty is a wait that a client was told to keep.
type penalty struct {
	from, until time.Time
	// subject tells a retry from another call of the same method.
	subject string
}

// limitKey is what a 429 on this request tells the client to leave alone.
func limitKey(r *request) string {
	if r.method == "chat.postMessage" {
		return r.method + " " + r.arg("channel")
	}
	return r.method
}

func subject(r *request) string {
	return strings.Join([]string{r.arg("channel"), r.arg("ts"), r.arg("thread_ts"), r.arg("user"), r.arg("metadata")}, " ")
}

// charge takes a call from its budgets, or says how long it must wait.
func (s *Sim) charge(r *request, m method) time.Duration {
	now := time.Now()
	if p := s.penalties[limitKey(r)]; now.Before(p.until) {
		// A new process cannot know of the wait when it connects.
		if r.method != connectMethod && (p.subject == subject(r) || now.Sub(p.from) > inFlight) {
			s.violate("%s: called %s before its wait ended", r.method, p.until.Sub(now))
		}
		return p.until.Sub(now)
	}
	if s.opts.NoRateLimits {
		return 0
	}
	if r.method == connectMethod && s.opts.FastConnects {
		m.perMinute = 50
	}
	budgets := []*rate.Limiter{s.budget(r.method, m.perMinute, m.burst)}
	if key := limitKey(r); key != r.method {
		budgets = append(budgets, s.budget(key, 60, 3))
	}
	var seconds float64
	for _, b := range budgets {
		seconds = max(seconds, (1-b.TokensAt(now))/float64(b.Limit()))
	}
	if seconds > 0 {
		return time.Duration(math.Ceil(seconds)) * time.Second
	}
	for _, b := range budgets {
		b.AllowN(now, 1)
	}
	return 0
}

func (s *Sim) budget(key string, perMinute float64, burst int) *rate.Limiter {
	if s.opts.MaxBurst > 0 && strings.HasPrefix(key, "chat.") {
		burst = min(burst, s.opts.MaxBurst)
	}
	if s.budgets[key] == nil {
		s.budgets[key] = rate.NewLimiter(rate.Limit(perMinute/60*s.opts.RateScale), burst)
	}
	return s.budgets[key]
}

// limited answers 429. Retry-After is in whole seconds, and is left out for no wait.
func (s *Sim) limited(r *request, wait time.Duration) response {
	now, seconds := time.Now(), int(math.Ceil(wait.Seconds()))
	if key := limitKey(r); !now.Before(s.penalties[key].until) {
		s.penalties[key] = penalty{from: now, until: now.Add(time.Duration(seconds) * time.Second), subject: subject(r)}
	}
	return response{status: http.StatusTooManyRequests, retryAfter: seconds, body: object{"ok": false, "error": "ratelimited"}}
}
