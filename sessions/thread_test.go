package sessions

import (
	"errors"
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"
)

var (
	ada = Person{ID: "x:ada"}
	bob = Person{ID: "x:bob"}
)

func sentAt(second int) time.Time { return time.Unix(int64(second), 0) }

func asked(t *testing.T, seconds ...int) *Thread {
	th := &Thread{Repo: "demo"}
	for _, second := range seconds {
		if err := th.Ask(Question{ID: TurnID(fmt.Sprint(second)), Asker: ada, Sent: sentAt(second)}); err != nil {
			t.Fatal(err)
		}
	}
	th.Start()
	return th
}

func TestStopHitsOnlyWhatItsSenderCouldHaveMeant(t *testing.T) {
	for name, c := range map[string]struct {
		aim     Aim
		running bool
		dropped int
	}{
		"everything":               {Aim{}, true, 2},
		"this turn's button":       {Aim{Turn: "10"}, true, 2},
		"an earlier turn's button": {Aim{Turn: "5"}, false, 0},
		"sent before the question": {Aim{Sent: sentAt(9)}, false, 0},
		"overtaken by a follow-up": {Aim{Sent: sentAt(25)}, true, 1},
	} {
		th := asked(t, 10, 20, 30)
		running, dropped := th.Stop(bob, c.aim)
		if running != c.running || (th.Turn.StoppedBy != nil) != c.running || dropped != c.dropped || len(th.Queue) != 2-c.dropped {
			t.Errorf("%s: stopped %t and dropped %d, want %t and %d", name, running, dropped, c.running, c.dropped)
		}
	}
}

func TestRepliesNeedAMentionOnceASecondPersonHasWritten(t *testing.T) {
	th := asked(t, 1)
	if !th.Addresses(ada) || th.Addresses(bob) {
		t.Error("only the starter's replies should be for the bot")
	}
	th.Overhear(Quote{ID: "x:m", From: bob, Text: "try the cache"})
	if th.Addresses(ada) {
		t.Error("the starter may now be talking to the second person")
	}
	if err := th.Ask(Question{ID: "q", Asker: ada}); err != nil {
		t.Fatal(err)
	}
	if got := th.Queue[0].Context; len(got) != 1 || got[0].From != bob || th.Audience.Context != nil {
		t.Errorf("the question's context is %v, and %v is left over", got, th.Audience.Context)
	}
}

func TestContextIsBounded(t *testing.T) {
	th := asked(t, 1)
	for i := range 1000 {
		th.Overhear(Quote{From: bob, Text: fmt.Sprint(i, strings.Repeat("x", 1000))})
	}
	kept := th.Audience.Context
	if len(kept) > maxContext/1000 || !strings.HasPrefix(kept[len(kept)-1].Text, "999") {
		t.Errorf("kept %d quotes, want the newest that fit", len(kept))
	}
}

func TestATurnThatKeepsKillingItsOwnerIsGivenUp(t *testing.T) {
	th := asked(t, 1)
	for i := 0; th.Turn != nil; i++ {
		if i > maxAttempts {
			t.Fatal("the turn is tried for ever")
		}
		th.claim(Owner{Replica: "r", Term: NewID()})
	}
	if got := th.Outbox[0].Answer.Result.Outcome; got != Interrupted {
		t.Errorf("outcome = %s", got)
	}
}

// TestTransitionsKeepThePromises drives a thread through any order of events,
// crashes included, then lets it settle.
func TestTransitionsKeepThePromises(t *testing.T) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		t.Fatal(err)
	}
	rapid.Check(t, func(t *rapid.T) {
		th := &Thread{Repo: "demo", Owner: Owner{Term: "first"}}
		var accepted []TurnID
		prompts, grants := map[TurnID]int{}, map[ApprovalID]int{}
		approvals := []ApprovalID{"unknown"}
		prompt := func(*rapid.T) {
			if th.Start(); th.Turn != nil && !th.Turn.Prompted && th.Prompt(Session{ID: "s"}, nil) {
				prompts[th.Turn.ID]++
			}
		}
		finish := func(*rapid.T) { th.Finish(Result{Outcome: Answered}, "text") }
		chore := func(*rapid.T) {
			th.FilesOf(th.Repo).Due = false
			if job := th.Next(); job != nil {
				th.Done(job.ID)
			}
		}
		t.Repeat(map[string]func(*rapid.T){
			"ask": func(*rapid.T) {
				if id := TurnID(NewID()); th.Ask(Question{ID: id, Asker: ada}) == nil {
					accepted = append(accepted, id)
				}
			},
			"request": func(*rapid.T) { _ = th.Request(NewChore(ChoreClose, ada)) },
			"chore":   chore,
			"start":   func(*rapid.T) { th.Start() },
			"prompt":  prompt,
			"finish":  finish,
			"stop":    func(*rapid.T) { th.Stop(bob, Aim{}) },
			"crash":   func(*rapid.T) { th.claim(Owner{Term: NewID()}) },
			"open": func(*rapid.T) {
				approvals = append(approvals, ApprovalID(NewID()))
				th.Open(Approval{ID: approvals[len(approvals)-1]})
			},
			"click": func(t *rapid.T) {
				id := approvals[rapid.IntRange(0, len(approvals)-1).Draw(t, "card")]
				if err := th.Settle(Verdict{Approval: id, State: Decided}); errors.Is(err, ErrSettled) {
					return
				}
				if grants[id]++; grants[id] > 1 || th.Turn.StoppedBy != nil {
					t.Fatalf("granted %d times, after stop: %v", grants[id], th.Turn.StoppedBy)
				}
			},
			"post": func(t *rapid.T) {
				if len(th.Outbox) == 0 {
					return
				}
				d := th.Outbox[rapid.IntRange(0, len(th.Outbox)-1).Draw(t, "delivery")]
				if rapid.Bool().Draw(t, "possible") {
					th.Delivered(d.ID, d.Revision)
				} else {
					th.Abandon(d.ID)
				}
			},
		})

		for th.Turn != nil || len(th.Queue) > 0 || th.Unsaved() != nil {
			chore(t)
			prompt(t)
			finish(t)
		}
		for _, d := range slices.Clone(th.Outbox) {
			th.Delivered(d.ID, d.Revision)
		}
		if th.HasWork() || len(th.Outbox) > 0 {
			t.Fatalf("left open: %+v", th.Outbox)
		}
		ends := map[TurnID]int{}
		for _, e := range th.with.events {
			if e.Kind == EventOutcome || e.Kind == EventStop && e.Detail == "queued" {
				ends[e.Turn]++
			}
		}
		for _, id := range accepted {
			if ends[id] != 1 || prompts[id] > 1 {
				t.Fatalf("a question ended %d times and was sent %d times", ends[id], prompts[id])
			}
		}
	})
}
