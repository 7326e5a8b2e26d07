package discord

import (
	"testing"
	"testing/synctest"
	"time"

	"chatbot/gateway"
	"chatbot/gateway/discord/discordsim"
)

func TestProgressFitsAnyWindow(t *testing.T) {
	thread := thread{1, 2, 3}.ID()
	all := budgets(gateway.CallEdit, "discord:2", thread)
	for i, limit := range []struct {
		calls int
		span  time.Duration
	}{{5, 5 * time.Second}, {50, time.Second}} {
		if b := all[i]; b.Burst-b.Reserve+int(limit.span/b.Every) > limit.calls || b.Reserve < 1 || b.Reserve >= b.Burst {
			t.Errorf("%+v breaks %d in %s, or has no usable reserve", b, limit.calls, limit.span)
		}
	}
	same(t, "budgets of a create", budgets(gateway.CallCreate, "discord:2", thread), all)
	same(t, "keys", []string{all[0].Key, budgets(gateway.CallCreate, "discord:2", "")[0].Key}, []string{"discord:3", "discord:2"})
}

func TestAnEmptyBucketIsNotCalled(t *testing.T) {
	for name, separate := range map[string]bool{"shared": false, "separate": true} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, discordsim.Options{SeparateEditLimit: separate})
			p, thread := w.platform(), w.question()
			id := w.post(p, thread, gateway.Post{Body: "one"})
			var err error
			for err == nil {
				err = p.Edit(t.Context(), id, gateway.Post{Body: "two"})
			}
			if limit := limitOf(err); limit == nil || limit.Global || limit.RetryAfter > 6*time.Second {
				t.Fatalf("Edit = %v, want the channel's limit", err)
			}
			_, err = p.Create(t.Context(), to(thread), gateway.Post{Body: "three"})
			same(t, "a create may go", err == nil, separate)
			w.post(p, w.question(), gateway.Post{Body: "elsewhere"})
			for _, call := range w.Calls() {
				if call.Status == 429 {
					t.Errorf("a %s was refused", call.Kind)
				}
			}
		})
	}
}

func TestA429IsReportedAndObeyed(t *testing.T) {
	for name, fault := range map[string]discordsim.Fault{
		"channel": {RetryAfter: time.Minute},
		"global":  {RetryAfter: time.Minute, Global: true},
		"ban":     {RetryAfter: time.Minute, Page: true},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, fast)
			p, thread, global := w.platform(), w.question(), name != "channel"
			w.Fail("create", 1, fault)
			for range 2 {
				_, err := p.Create(t.Context(), to(thread), gateway.Post{})
				if limit := limitOf(err); limit == nil || limit.Global != global || limit.RetryAfter < 30*time.Second {
					t.Errorf("Create = %v (%+v)", err, limit)
				}
			}
			same(t, "calls", w.count("create"), 1)
			_, err := p.Create(t.Context(), to(w.question()), gateway.Post{})
			same(t, "other threads wait", err != nil, global)
		})
	}
}

func TestTheGateKeepsUnderFiftyASecond(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := newGate()
		var admitted []time.Time
		for len(admitted) < 200 {
			if limit := limitOf(g.admit(get("/channels/%v", snowflake(len(admitted))))); limit != nil {
				time.Sleep(limit.RetryAfter)
			} else {
				admitted = append(admitted, time.Now())
			}
		}
		for i, at := range admitted[50:] {
			if at.Sub(admitted[i]) <= time.Second {
				t.Fatalf("call %d is the 51st in a second", i+50)
			}
		}
	})
}
