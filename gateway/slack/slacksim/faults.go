package slacksim

import (
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"
)

// Hangup is a Fault's Status that cuts the connection with no response.
const Hangup = -1

// Match picks out requests.
type Match struct {
	// Method is a Web API method such as "chat.postMessage", or "upload_url", "response_url" or "download".
	Method string
	// Containing, if set, must be part of an argument, such as the JSON of the blocks.
	Containing string
}

func (m Match) matches(r *request) bool {
	found := m.Containing == ""
	for _, values := range r.args {
		found = found || strings.Contains(values[0], m.Containing)
	}
	return found && m.Method == r.method
}

// Fault is a way for requests to fail.
type Fault struct {
	Match
	// Times is how many requests fail: 1 if zero.
	Times int
	// Status is an HTTP status or Hangup. If zero, it is 200 with "ok": false and
	// Error, which may be empty.
	Status int
	Error  string
	// RetryAfter goes with a 429, rounded up to seconds. If zero there is no header.
	RetryAfter time.Duration
	// After lets the request take effect before it fails.
	After bool
}

// Fail makes the next matching requests fail.
func (s *Sim) Fail(f Fault) {
	defer s.change()()
	s.faults = append(s.faults, &f)
}

// SetDown begins or ends an outage, which cuts every socket and answers every request with 503.
func (s *Sim) SetDown(down bool) {
	done := s.change()
	s.down = down
	done()
	if down {
		s.DropSockets()
	}
}

func (s *Sim) takeFault(r *request) *Fault {
	if s.down {
		return &Fault{Status: http.StatusServiceUnavailable}
	}
	i := slices.IndexFunc(s.faults, func(f *Fault) bool { return f.matches(r) })
	if i < 0 {
		return nil
	}
	f := s.faults[i]
	if f.Times--; f.Times <= 0 {
		s.faults = slices.Delete(s.faults, i, i+1)
	}
	return f
}

func (s *Sim) inflict(f *Fault, r *request) response {
	switch f.Status {
	case 0:
		return refusal(f.Error)
	case http.StatusTooManyRequests:
		return s.limited(r, f.RetryAfter)
	}
	return response{status: f.Status, text: "<html>" + http.StatusText(f.Status) + "</html>"}
}

// Hold is a response that is kept back after its request took effect.
type Hold struct {
	match    Match
	reached  chan struct{}
	released chan struct{}
	once     sync.Once
}

// Hold keeps back the response to the next matching request that succeeds, until
// Release, the client's end or the test's.
func (s *Sim) Hold(m Match) *Hold {
	defer s.change()()
	h := &Hold{match: m, reached: make(chan struct{}), released: make(chan struct{})}
	s.holds = append(s.holds, h)
	return h
}

// Reached reports whether the request has taken effect. It suits [simtest.Await] on the Sim.
func (h *Hold) Reached() bool {
	select {
	case <-h.reached:
		return true
	default:
		return false
	}
}

// Release lets the response go.
func (h *Hold) Release() { h.once.Do(func() { close(h.released) }) }

func (s *Sim) takeHold(r *request, resp response) *Hold {
	i := slices.IndexFunc(s.holds, func(h *Hold) bool { return h.match.matches(r) })
	if i < 0 || resp.status != http.StatusOK || resp.body["ok"] == false {
		return nil
	}
	h := s.holds[i]
	s.holds = slices.Delete(s.holds, i, i+1)
	close(h.reached)
	return h
}

// SetLatency delays every request for one method, on top of Options.Latency.
func (s *Sim) SetLatency(method string, delay time.Duration) {
	defer s.change()()
	s.latency[method] = delay
}

func (s *Sim) delay(method string) time.Duration {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.opts.Latency + s.latency[method]
}
