package storetest

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"chatbot/internal/ids"
	"chatbot/sessions"
)

const thread ids.Thread = "x:thread"

var (
	ada  = sessions.Person{ID: "x:ada", Name: "Ada"}
	keep = sessions.Retention{Transcript: time.Hour, Audit: time.Hour}
)

func ask(t *testing.T, s *sessions.Store, text string) error {
	return s.Update(t.Context(), thread, func(th *sessions.Thread) error {
		th.Repo = "demo"
		th.Take(ids.Message("x:" + text))
		return th.Ask(sessions.Question{ID: sessions.TurnID(text), Asker: ada, Text: text})
	})
}

func prompt(th *sessions.Thread) error {
	th.Prompt(sessions.Session{ID: "s1"}, nil)
	return nil
}

// answer ends the running turn and posts all that is due.
func answer(th *sessions.Thread) error {
	th.Finish(sessions.Result{Outcome: sessions.Answered, Text: "an answer"}, "an answer")
	for _, d := range slices.Clone(th.Outbox) {
		th.Delivered(d.ID, d.Revision)
	}
	return nil
}

func claim(t *testing.T, s *sessions.Store, replica sessions.ReplicaID) (*sessions.Claim, error) {
	return must(s.Lease(t.Context(), replica)).Claim(t.Context(), thread, 0)
}

func testOneTurnPerMessage(t *testing.T, b sessions.Backend) {
	s := must(sessions.Open(t.Context(), b, keep))
	var accepted atomic.Int32
	var copies sync.WaitGroup
	for range 11 {
		copies.Go(func() {
			if err := ask(t, s, "q"); err == nil {
				accepted.Add(1)
			} else {
				equal(t, "a further copy", err, sessions.ErrDuplicate)
			}
		})
	}
	copies.Wait()
	equal(t, "accepted", accepted.Load(), 1)
	equal(t, "thread of the message", must(s.ThreadOf(t.Context(), "x:q")), thread)

	check(must(claim(t, s, "r1")).Update(t.Context(), answer))
	equal(t, "a copy after the turn", ask(t, s, "q"), sessions.ErrDuplicate)
	equal(t, "working", must(s.Working(t.Context())), nil)
}

func testNoLostUpdate(t *testing.T, b sessions.Backend) {
	s := must(sessions.Open(t.Context(), b, keep))
	var askers sync.WaitGroup
	for i := range sessions.MaxQueue {
		askers.Go(func() { equal(t, "ask", ask(t, s, fmt.Sprint("q", i)), nil) })
	}
	askers.Wait()
	equal(t, "queued", len(must(s.Get(t.Context(), thread)).Queue), sessions.MaxQueue)
	equal(t, "one too many", ask(t, s, "more"), sessions.ErrFull)
	equal(t, "a copy of one that is in the full queue", ask(t, s, "q0"), sessions.ErrDuplicate)
}

func testOneOwner(t *testing.T, b sessions.Backend) {
	ctx := t.Context()
	s := must(sessions.Open(ctx, b, keep))
	check(ask(t, s, "q"))
	first := must(claim(t, s, "r1"))
	_, err := claim(t, s, "r2")
	equal(t, "claim while the owner lives", err, sessions.ErrNoClaim)

	// The store forgets r1 while r1 still believes in its lease.
	check(must(s.Lease(ctx, "r1")).Release(ctx))
	second := must(claim(t, s, "r2"))
	equal(t, "the old owner's write", first.Update(ctx, prompt), sessions.ErrReleased)
	equal(t, "the old owner's check", first.Check(), sessions.ErrReleased)
	th, _ := second.Watch()
	equal(t, "a turn that was never sent goes on", th.Turn.Text, "q")
}

func testRestart(t *testing.T, b sessions.Backend) {
	ctx := t.Context()
	s := must(sessions.Open(ctx, b, keep))
	check(ask(t, s, "first"))
	check(must(claim(t, s, "r1")).Update(ctx, func(th *sessions.Thread) error {
		th.Draft(th.Outbox[0].ID, "half an ans")
		th.Open(sessions.Approval{ID: "a1"})
		return prompt(th)
	}))
	check(ask(t, s, "second"))

	owner := must(claim(t, s, "r1"))
	check(owner.Update(ctx, func(th *sessions.Thread) error {
		th.Unsaved().Due = false
		th.Start()
		return nil
	}))
	th, _ := owner.Watch()
	equal(t, "running turn", th.Turn.Text, "second")
	equal(t, "session", th.Session.ID, "s1")
	equal(t, "card", th.Outbox[1].Approval.Verdict.State, sessions.Lapsed)
	last := must(s.Exchange(ctx, thread, ""))
	equal(t, "outcome", last.Result.Outcome, sessions.Interrupted)
	equal(t, "partial text", last.Result.Text, "half an ans")
}

func testWorkRacingRelease(t *testing.T, b sessions.Backend) {
	ctx := t.Context()
	s := must(sessions.Open(ctx, b, keep))
	check(ask(t, s, "first"))
	owner := must(claim(t, s, "r1"))
	check(ask(t, s, "and the tests?")) // the owner has yet to see this
	check(owner.Update(ctx, answer))
	equal(t, "still the owner", owner.Check(), nil)
	equal(t, "working", must(s.Working(ctx)), []ids.Thread{thread})
	th, _ := owner.Watch()
	equal(t, "next", th.Next().Text, "and the tests?")
}

func testForget(t *testing.T, b sessions.Backend) {
	ctx := t.Context()
	s := must(sessions.Open(ctx, b, keep))
	events := func(f sessions.Filter) (all []string) {
		for e, err := range s.Events(ctx, f) {
			check(err)
			all = append(all, strings.TrimSpace(fmt.Sprint(e.Kind, " ", e.User, " ", e.Content)))
		}
		return all
	}
	check(ask(t, s, "private"))
	check(must(claim(t, s, "r1")).Update(ctx, answer))
	check(s.Audit(ctx, sessions.Event{Kind: sessions.EventRefusal, User: "x:eve"}))
	equal(t, "by thread", events(sessions.Filter{Thread: thread}), []string{"ask x:ada private", "outcome x:ada"})
	equal(t, "by user", events(sessions.Filter{User: "x:eve", Since: time.Now().Add(-time.Minute)}), []string{"refusal x:eve"})
	equal(t, "since", events(sessions.Filter{Since: time.Now().Add(time.Minute)}), nil)
	equal(t, "until", events(sessions.Filter{Until: time.Now().Add(-time.Minute)}), nil)

	check(s.Update(ctx, thread, func(th *sessions.Thread) error {
		check(th.Request(sessions.Job{Chore: sessions.ChoreForget, ID: "c1", Asker: ada}))
		th.Done("c1")
		return nil
	}))
	equal(t, "forgotten", events(sessions.Filter{Thread: thread}), []string{"ask x:ada", "outcome x:ada", "forget x:ada"})
	_, err := s.Exchange(ctx, thread, "")
	equal(t, "transcript", err, sessions.ErrNotFound)
}

func testUsage(t *testing.T, b sessions.Backend) {
	ctx := t.Context()
	s := must(sessions.Open(ctx, b, keep))
	account := sessions.UserAccount(ada.ID)
	var turns sync.WaitGroup
	for i := range 8 {
		turns.Go(func() {
			_ = s.Update(ctx, ids.Thread(fmt.Sprint("x:", i)), func(th *sessions.Thread) error {
				th.Charge(account, sessions.Usage{Turns: 1, Cost: sessions.ToMicros(0.1)}, 3)
				return nil
			})
		})
	}
	turns.Wait()
	equal(t, "usage", must(s.Usage(ctx, account)), sessions.Usage{Turns: 3, Cost: sessions.ToMicros(0.3)})
}

func testNewerFormat(t *testing.T, b sessions.Backend) {
	ctx := t.Context()
	s := must(sessions.Open(ctx, b, keep))
	check(b.Write(ctx, sessions.Write{
		Swap:   &sessions.Swap{Thread: thread, Next: sessions.Record{Version: "v", Data: []byte(`{"format":99,"queue":7}`)}, TTL: time.Hour},
		Values: []sessions.Value{{Key: "format", Data: "99", TTL: time.Hour}},
	}))
	_, opening := sessions.Open(ctx, b, keep)
	for _, err := range []error{opening, ask(t, s, "q")} {
		if err == nil || !strings.Contains(err.Error(), "format 99") {
			t.Errorf("got %v, want an error that names format 99", err)
		}
	}
}
