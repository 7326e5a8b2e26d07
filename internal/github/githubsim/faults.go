package githubsim

import (
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"time"
)

// Fault spoils the next request with this method whose path ends in Path.
type Fault struct {
	Method, Path string
	// Effect has the request carried out first, although its answer is lost.
	Effect bool
	// Late has it carried out only after Late more requests have been answered.
	Late int
	// Status is the answer. With none, the request hangs until its client has gone, or the test has ended.
	Status int
	// RetryAfter makes it the secondary rate limit.
	RetryAfter time.Duration

	delayed func()
}

// Fail adds a fault.
func (s *Sim) Fail(f Fault) {
	defer s.change()()
	s.faults = append(s.faults, &f)
}

// Exhaust uses up the primary rate limit, until it resets.
func (s *Sim) Exhaust(resetIn time.Duration) {
	defer s.change()()
	s.limitedUntil = time.Now().Add(resetIn).Truncate(time.Second)
}

// spoil serves a request, whose body has been read, as the faults have it.
func (s *Sim) spoil(w http.ResponseWriter, r *http.Request, serve func(http.ResponseWriter)) {
	done := s.change()
	i := slices.IndexFunc(s.faults, func(f *Fault) bool {
		return f.delayed == nil && f.Method == r.Method && strings.HasSuffix(r.URL.Path, f.Path)
	})
	answer := httptest.NewRecorder()
	var fault *Fault
	if i >= 0 {
		fault = s.faults[i]
		fault.delayed = func() {}
	}
	if fault == nil || fault.Effect {
		serve(answer)
	}
	s.faults = slices.DeleteFunc(s.faults, func(f *Fault) bool {
		if f == fault || f.delayed == nil {
			return false
		}
		if f.Late--; f.Late <= 0 {
			f.delayed()
		}
		return f.Late <= 0
	})
	if fault != nil && fault.Late > 0 {
		fault.delayed = func() { serve(httptest.NewRecorder()) }
	}
	if fault != nil && fault.RetryAfter > 0 {
		s.quietUntil = time.Now().Add(fault.RetryAfter)
	}
	s.calls = append(s.calls, r.Method+" "+r.URL.Path)
	done()

	switch {
	case fault == nil:
		maps.Copy(w.Header(), answer.Header())
		w.WriteHeader(answer.Code)
		_, _ = answer.Body.WriteTo(w)
	case fault.RetryAfter > 0:
		w.Header().Set("Retry-After", fmt.Sprint(fault.RetryAfter.Seconds()))
		send(w, http.StatusForbidden, object{
			"message":           "You have exceeded a secondary rate limit. Please wait a few minutes before you try again.",
			"documentation_url": "https://docs.github.com/rest/overview/rate-limits-for-the-rest-api#about-secondary-rate-limits",
		})
	case fault.Status == 0:
		select {
		case <-r.Context().Done():
		case <-s.t.Context().Done():
		}
	default:
		refuse(w, fault.Status, http.StatusText(fault.Status))
	}
}

// limited answers for the primary rate limit, if that is used up.
func (s *Sim) limited(w http.ResponseWriter, r *http.Request) bool {
	now := time.Now()
	if now.Before(s.quietUntil) {
		s.violate("%s %s came %s before its rate limit had ended", r.Method, r.URL.Path, s.quietUntil.Sub(now))
	}
	remaining, reset := 4999, now.Add(time.Hour)
	if now.Before(s.limitedUntil) {
		remaining, reset, s.quietUntil = 0, s.limitedUntil, s.limitedUntil
	}
	w.Header().Set("X-RateLimit-Limit", "5000")
	w.Header().Set("X-RateLimit-Remaining", fmt.Sprint(remaining))
	w.Header().Set("X-RateLimit-Reset", fmt.Sprint(reset.Unix()))
	if remaining == 0 {
		refuse(w, http.StatusForbidden, "API rate limit exceeded for user ID 1.")
	}
	return remaining == 0
}
