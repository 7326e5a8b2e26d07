package faultrun

import (
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"chatbot/e2e/script"
	"chatbot/e2e/scriptedagent/agenttest"
	"chatbot/gateway/simtest"
)

func TestARollingRestartUnderLoadInterruptsNoTurn(t *testing.T) {
	slow(t)
	s := newSite(t, 3, "") // no turn of the load lasts the minute that a drain may
	s.tireAfter = patience // a card that is left unanswered would
	s.start(3)
	var (
		rolled atomic.Bool
		people sync.WaitGroup
	)
	people.Go(func() {
		s.load(1, 100*time.Millisecond, false, func(int) int {
			if rolled.Load() {
				return 0
			}
			return 3
		})
	})
	finish := sync.OnceFunc(func() {
		rolled.Store(true)
		people.Wait()
	})
	defer finish()
	for _, r := range s.replicas {
		// Each is told to leave in mid-turn, and that turn needs a click after it.
		var c *conversation
		for n := 0; c == nil || !strings.Contains(string(r.log()), string(c.thread)); n++ {
			if c != nil {
				c.follow()
			}
			c = s.open(n)
			c.send(s.request(allow))
			c.awaitButton("Allow")
		}
		r.signal(syscall.SIGTERM)
		s.await("the drain", func() bool { return strings.Contains(string(r.log()), "msg=draining") })
		c.follow()
		s.await("the gateway to end", r.gone)
		r.start()
	}
	finish()
	for _, th := range s.judge().threads {
		endings, _ := th.endings()
		for _, end := range endings {
			if end.failure != "" && !strings.HasPrefix(end.failure, "🛑") {
				t.Errorf("in %s: %s\nThe thread: %+v", th.id, end.failure, th.posts)
			}
		}
	}
	if n := s.tally["messages not accepted"]; n > 0 {
		t.Errorf("%d messages were not accepted", n)
	}
}

func (c *conversation) awaitButton(label string) (found simtest.Button) {
	c.await("a button "+label, func() bool {
		return slices.ContainsFunc(c.on.Posts(c.thread), func(p simtest.Post) (ok bool) {
			found, ok = button(p, label)
			return ok
		})
	})
	return found
}

func TestWithRedisDownNothingIsTakenOrGrantedAndAllRecovers(t *testing.T) {
	slow(t)
	s := newSite(t, 2, "")
	s.start(2)
	var (
		waiting, unheard []*conversation
		buttons          []simtest.Button
	)
	for n := range s.platforms {
		c := s.open(n)
		c.send(s.request(wait))
		waiting, buttons = append(waiting, c), append(buttons, c.awaitButton("Allow"))
	}

	s.redis.Master.Kill()
	for n, c := range waiting {
		c.on.Click(c.asker, buttons[n]) // the checker is not told, so it takes any grant for a fault
		unheard = append(unheard, s.open(n+2))
		unheard[n].send(s.message())
	}
	for _, c := range slices.Concat(waiting, unheard) {
		s.await("the advice to try again", func() bool { return strings.Contains(strings.Join(c.on.Private(c.asker), ""), "try again") })
	}
	for _, c := range unheard {
		if c.look().questions[0].accepted {
			t.Errorf("%s was acknowledged with no store", c.thread)
		}
	}
	s.await("the agents to be ended", func() bool { return len(s.replicas[0].agents())+len(s.replicas[1].agents()) == 0 })

	s.redis.Master.Restart()
	for _, c := range waiting {
		c.awaitButton("Retry")
		c.send(s.message())
	}
	s.judge()
	if s.tally["ending: Interrupted"] != 2 || s.tally["ending: Answered"] < 2 {
		t.Error("want both turns interrupted, and both follow-ups answered")
	}
}

// BenchmarkTakeover kills a gateway that has 16 turns running and a question queued
// behind each. It reports the worst time until a turn shows as interrupted, and
// until another gateway's agent has the next question.
func BenchmarkTakeover(b *testing.B) {
	const threads = 16
	var shown, resumed time.Duration
	for range b.N {
		s := newSite(b, 3, "")
		s.start(1)
		for n := range threads {
			c := s.open(n)
			c.send(s.message(script.Words(1, time.Hour)))
			c.awaitButton("Stop")
			c.send(s.message())
		}
		prompts := func(n int) []agenttest.Entry {
			return s.agent.AwaitN(b, "the prompts", n, agenttest.Received("session/prompt"))
		}
		prompts(threads)
		s.start(3)
		killed := time.Now()
		s.replicas[0].end(syscall.SIGKILL)
		for _, c := range s.conversations {
			c.awaitButton("Retry")
		}
		shown = max(shown, time.Since(killed))
		resumed = max(resumed, prompts(2 * threads)[2*threads-1].Time.Sub(killed))
		s.replicas[0].start()
		s.judge()
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(shown.Seconds(), "s-to-interrupted")
	b.ReportMetric(resumed.Seconds(), "s-to-next-prompt")
}
