package e2e

import (
	"cmp"
	"flag"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"chatbot/e2e/script"
	"chatbot/e2e/scriptedagent/agenttest"
	"chatbot/internal/ids"
)

var wide = flag.Bool("wide", false, "with -measure, also measure lag under harder conditions, which takes 20 minutes")

// crowd is threads that all ask at once, each in its own channel, and are
// answered with 40 words a second for 15 seconds.
type crowd struct {
	setup
	name       string
	threads    int
	oneChannel bool
	// These replace the usual answer, which is one paragraph.
	perSecond float64
	lasting   time.Duration
	paragraph int
}

func TestMeasureLag(t *testing.T) {
	discord := setup{discord: true}
	measureLag(t,
		crowd{name: "Slack 1", threads: 1},
		crowd{name: "Slack 10", threads: 10},
		crowd{name: "Slack 50", threads: 50},
		crowd{name: "Discord 1", threads: 1, setup: discord},
		crowd{name: "Discord 10", threads: 10, setup: discord},
		crowd{name: "Discord 50", threads: 50, setup: discord},
	)
}

func TestMeasureLagWide(t *testing.T) {
	if !*wide {
		t.Skip("a long benchmark: add -measure -wide")
	}
	discord, noStreams, smallBursts := setup{discord: true}, setup{noStreams: "feature_not_enabled"}, setup{maxBurst: 2}
	measureLag(t,
		crowd{name: "Slack 50, paragraphs", threads: 50, paragraph: 50},
		crowd{name: "Slack 10, one channel", threads: 10, oneChannel: true},
		crowd{name: "Slack 50, one channel", threads: 50, oneChannel: true},
		crowd{name: "Discord 50, one channel", threads: 50, oneChannel: true, setup: discord},
		crowd{name: "Slack 1, no streams", threads: 1, setup: noStreams},
		crowd{name: "Slack 10, no streams", threads: 10, setup: noStreams},
		crowd{name: "Slack 50, no streams", threads: 50, setup: noStreams},
		crowd{name: "Slack 10, bursts of 2", threads: 10, setup: smallBursts},
		crowd{name: "Slack 50, bursts of 2", threads: 50, setup: smallBursts},
		// These fill most of the posts that an answer may have. Any more would go in a file.
		crowd{name: "Slack 1, 5 minutes", threads: 1, perSecond: 8, lasting: 5 * time.Minute, paragraph: 50},
		crowd{name: "Discord 1, 5 minutes", threads: 1, perSecond: 6, lasting: 5 * time.Minute, paragraph: 50, setup: discord},
	)
}

func measureLag(t *testing.T, crowds ...crowd) {
	onEachStore(t, func(t *testing.T, redis bool, report func(measure, figure string)) {
		for _, c := range crowds {
			t.Run(c.name, func(t *testing.T) {
				c.redis, c.latency, c.spares = redis, 30*time.Millisecond, true
				c.switches.StartDelay, c.config = 300*time.Millisecond, "[limits]\nmax_agents = 64\nmax_turns_per_user = 64"
				w := start(t, c.setup)
				c.run(w)
				lag, tail := w.lag()
				report(c.name+": lag p95", fmt.Sprintf("%.2f s", lag.Seconds()))
				report(c.name+": done to whole answer, worst", fmt.Sprintf("%.2f s", tail.Seconds()))
				report(c.name+": 429s", fmt.Sprintf("%d of %d calls", w.failedWith(http.StatusTooManyRequests), len(w.Calls())))
			})
		}
	})
}

// run returns when every answer has ended.
func (c crowd) run(w *world) {
	perSecond, lasting := cmp.Or(c.perSecond, 40), cmp.Or(c.lasting, 15*time.Second)
	var threads []ids.Thread
	for i := range c.threads {
		channel := w.general
		if !c.oneChannel {
			channel = w.AddChannel(fmt.Sprint("c", i))
		}
		words := script.Serial(i*int(perSecond*lasting.Seconds()), perSecond, lasting, c.paragraph)
		threads = append(threads, w.Mention(w.ada, channel, script.Run(words)).Thread)
	}
	// Looking meanwhile would take time from the gateway.
	time.Sleep(lasting)
	for deadline := time.Now().Add(5 * time.Minute); len(threads) > 0; time.Sleep(250 * time.Millisecond) {
		if threads = slices.DeleteFunc(threads, func(thread ids.Thread) bool { return len(w.answers(thread)) > 0 }); time.Now().After(deadline) {
			w.Fatalf("%d answers never ended", len(threads))
		}
	}
}

// lag returns the 95th percentile of the time from an agent's sending a word to its
// being visible, and the longest from an agent's last word to all of its being so.
func (w *world) lag() (p95, tail time.Duration) {
	seen := map[string]time.Time{}
	for _, sighting := range slices.Backward(w.Sightings()) {
		for word := range strings.FieldsSeq(sighting.Text) {
			seen[word] = sighting.At
		}
	}
	var lags []time.Duration
	done, whole := map[int]time.Time{}, map[int]time.Time{}
	for _, e := range w.agent.Entries(w.T, func(e agenttest.Entry) bool { return e.Params.Update.Content != nil }) {
		word := strings.TrimSpace(e.Said())
		if len(word) != 5 {
			continue
		}
		at, ok := seen[word]
		if !ok {
			w.Fatalf("word %s never showed", word)
		}
		lags, done[e.PID] = append(lags, at.Sub(e.Time)), e.Time
		if at.After(whole[e.PID]) {
			whole[e.PID] = at
		}
	}
	for agent := range done {
		tail = max(tail, whole[agent].Sub(done[agent]))
	}
	slices.Sort(lags)
	return lags[len(lags)*95/100], tail
}
