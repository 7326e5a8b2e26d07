package discordsim

import (
	"math"
	"net/http"
	"strconv"
	"time"
)

// limits are fixed windows, each starting with its first call.
type limits struct {
	windows map[string]*window
	// told holds, by method and path, when the wait that a 429 named is over.
	told map[string]time.Time
}

type window struct {
	ends time.Time
	used int
}

// bucketOf returns the limit that a kind of call has in each channel, or no name.
func (s *Sim) bucketOf(kind string) (name string, size int, span time.Duration) {
	switch kind {
	case "edit":
		if s.opts.SeparateEditLimit {
			return kind, 5, 5 * time.Second
		}
		fallthrough
	case "create", "upload":
		return "write", 5, 5 * time.Second
	case "delete", "list-messages":
		return kind, 5, time.Second
	}
	return "", 0, 0
}

// count uses one call of a window. It returns how many are left, which is
// negative past the limit, and how long the window still lasts.
func (s *Sim) count(key string, size int, span time.Duration) (left int, wait time.Duration) {
	w := s.windows[key]
	if w == nil || !time.Now().Before(w.ends) {
		w = &window{ends: time.Now().Add(span / time.Duration(max(1, s.opts.Speedup)))}
		s.windows[key] = w
	}
	w.used++
	return size - w.used, time.Until(w.ends)
}

func (s *Sim) limit(r *request) (a answer, stopped bool) {
	if until := s.told[r.method+r.URL.Path]; r.arrived.Before(until) {
		s.violate("%s: retried %s before its wait ended", r.kind, until.Sub(r.arrived))
	}
	if s.opts.Unlimited || r.byToken() {
		return answer{}, false
	}
	if left, wait := s.count("global", 50, time.Second); left < 0 {
		return s.tooMany(r, wait, true), true
	}
	name, size, span := s.bucketOf(r.kind)
	if name == "" {
		return answer{}, false
	}
	left, wait := s.count(name+r.PathValue("channel_id"), size, span)
	r.answerHeader.Set("X-RateLimit-Bucket", name)
	r.answerHeader.Set("X-RateLimit-Limit", strconv.Itoa(size))
	r.answerHeader.Set("X-RateLimit-Remaining", strconv.Itoa(max(0, left)))
	r.answerHeader.Set("X-RateLimit-Reset-After", strconv.FormatFloat(roundUp(wait), 'f', 3, 64))
	if left < 0 {
		return s.tooMany(r, wait, false), true
	}
	return answer{}, false
}

func (s *Sim) tooMany(r *request, wait time.Duration, global bool) answer {
	s.told[r.method+r.URL.Path] = time.Now().Add(wait)
	r.answerHeader.Set("Retry-After", strconv.Itoa(int(math.Ceil(wait.Seconds()))))
	r.answerHeader.Set("X-RateLimit-Scope", "user")
	if global {
		r.answerHeader.Set("X-RateLimit-Scope", "global")
		r.answerHeader.Set("X-RateLimit-Global", "true")
	}
	return answer{http.StatusTooManyRequests, object{"message": "You are being rate limited.", "retry_after": roundUp(wait), "global": global}}
}

// roundUp returns seconds, to the millisecond.
func roundUp(d time.Duration) float64 { return math.Ceil(d.Seconds()*1000) / 1000 }
