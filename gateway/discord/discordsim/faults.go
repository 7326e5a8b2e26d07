package discordsim

import (
	"cmp"
	"net/http"
	"sync"
	"time"
)

// Fault is a way for a call to fail.
type Fault struct {
	// Status is the HTTP status. It defaults to 429 with RetryAfter, and to 400 with Code.
	Status int
	// Code is Discord's error code.
	Code int
	// RetryAfter and Global describe a 429.
	RetryAfter time.Duration
	Global     bool
	// Page sends HTML in place of JSON, as a ban does. A 5xx always does.
	Page bool
	// Hangup breaks the connection in place of any answer.
	Hangup bool
	// AfterEffect carries the call out before failing it.
	AfterEffect bool
}

type fault struct {
	Fault
	kind    string
	left    int
	release chan time.Time // of a hold
}

func (f Fault) fails() bool { return f != Fault{AfterEffect: f.AfterEffect} }

// Fail fails the next n calls of a kind: "create", "edit", "delete", "upload",
// "start-thread", "start-post", "rename", "list-messages", "get-message", "get-channel", "get-member",
// "get-user", "list-guilds", "get-self", "get-application", "get-gateway",
// "register", "callback", "follow-up", "edit-reply" or "delete-reply".
func (s *Sim) Fail(kind string, n int, f Fault) {
	defer s.change()()
	s.faults = append(s.faults, &fault{Fault: f, kind: kind, left: n})
}

// Heal forgets the failures that are still to come.
func (s *Sim) Heal() {
	defer s.change()()
	s.faults = nil
}

// Hold lets the next call of a kind take effect, and keeps its answer back until release.
func (s *Sim) Hold(kind string) (release func()) {
	defer s.change()()
	f := &fault{kind: kind, left: 1, release: make(chan time.Time)}
	s.faults = append(s.faults, f)
	return sync.OnceFunc(func() { close(f.release) })
}

// RevokeToken makes Discord reject the bot's token from now on. Open sockets stay
// open: [Sim.CloseWith] 4004 ends them.
func (s *Sim) RevokeToken() {
	defer s.change()()
	s.revoked = true
}

// ForgetNonces does what a few minutes would.
func (s *Sim) ForgetNonces() {
	defer s.change()()
	clear(s.nonces)
}

func (s *Sim) nextFault(kind string) fault {
	for _, f := range s.faults {
		if f.kind == kind && f.left > 0 {
			f.left--
			return *f
		}
	}
	return fault{}
}

func (s *Sim) faultAnswer(r *request, f Fault) answer {
	if f.Hangup {
		return answer{}
	}
	a := failure(cmp.Or(f.Status, http.StatusBadRequest), f.Code, "Simulated failure")
	if f.RetryAfter > 0 || f.Status == http.StatusTooManyRequests && f.Code == 0 {
		a = s.tooMany(r, cmp.Or(f.RetryAfter, time.Second), f.Global)
		if f.Code != 0 {
			a.body.(object)["code"] = f.Code
		}
	}
	if f.Page || a.status >= http.StatusInternalServerError {
		a.body = "<html>" + http.StatusText(a.status) + "</html>"
	}
	return a
}
