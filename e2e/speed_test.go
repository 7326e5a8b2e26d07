package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"chatbot/e2e/script"
	"chatbot/e2e/scriptedagent/agenttest"
	"chatbot/gateway/simtest"
	"chatbot/internal/ids"
)

const (
	callTakes  = 30 * time.Millisecond
	startTakes = 300 * time.Millisecond
	// limitsOff leaves only the gateway's own speed in the way.
	limitsOff = "[limits]\nrate_factor = 1e6\nmax_agents = 64\nmax_turns_per_user = 64\n"
)

// timed is the usual world, with a platform and an agent that take their time.
func timed(redis bool) setup {
	return setup{redis: redis, spares: true, latency: callTakes, switches: agenttest.Switches{StartDelay: startTakes}}
}

// flatOut is timed, with no rate limit on either side.
func flatOut(redis bool) setup {
	s := timed(redis)
	s.unlimited, s.config = true, limitsOff
	return s
}

func TestMeasureFirstText(t *testing.T) {
	onEachStore(t, func(t *testing.T, redis bool, report func(measure, figure string)) {
		for _, platform := range []string{"Slack", "Discord"} {
			t.Run(platform, func(t *testing.T) {
				s := timed(redis)
				s.discord = platform == "Discord"
				w := start(t, s)
				firstText := func(channel ids.Channel) time.Duration {
					began := time.Now()
					thread := w.Mention(w.ada, channel, script.Run(script.Words(40, 250*time.Millisecond))).Thread
					w.await("the first text", func() bool {
						return slices.ContainsFunc(w.Posts(thread), func(p simtest.Post) bool { return p.Body != "" })
					})
					took := time.Since(began)
					w.answer(thread, 1)
					time.Sleep(time.Until(began.Add(1500 * time.Millisecond)))
					return took
				}
				cold := firstText(w.general)
				var fresh, known []time.Duration
				for i := range 7 {
					channel := w.AddChannel(fmt.Sprint("room", i))
					fresh, known = append(fresh, firstText(channel)), append(known, firstText(channel))
				}
				report("Mention to first text, new thread, "+platform, inMillis(middle(known)))
				report("The same as a channel's first question, "+platform, inMillis(middle(fresh)))
				report("The same with no spare agent, "+platform, inMillis(cold))
			})
		}
	})
}

func TestMeasureStop(t *testing.T) {
	onEachStore(t, func(t *testing.T, redis bool, report func(measure, figure string)) {
		w := start(t, timed(redis))
		if redis {
			w.addReplicas(2)
		}
		var took []time.Duration
		for i := range 9 {
			question := w.Mention(w.ada, w.AddChannel(fmt.Sprint("room", i)), script.Run(script.Stream()))
			w.see(question.Thread, "word2")
			began := time.Now()
			w.React(w.ada, question.ID, "🛑")
			took = append(took, w.agent.AwaitN(t, "a cancel", i+1, agenttest.Received("session/cancel"))[i].Time.Sub(began))
			w.answer(question.Thread, 1)
		}
		report("Stop reaction to session/cancel, median / worst", inMillis(middle(took))+" / "+inMillis(slices.Max(took)))
	})
}

func TestMeasureFollowUps(t *testing.T) {
	onEachStore(t, func(t *testing.T, redis bool, report func(measure, figure string)) {
		w := start(t, flatOut(redis))
		rate, cpu := w.followUps(w.gateway)
		report("Follow-up turns a second, 20 threads, limits off", fmt.Sprintf("%.0f", rate))
		report("Gateway CPU per such turn", inMillis(cpu))
	})
}

func TestMeasureMemory(t *testing.T) {
	onEachStore(t, func(t *testing.T, redis bool, report func(measure, figure string)) {
		w := start(t, flatOut(redis))
		report("Gateway RSS at start", w.resident(w.gateway))
		for range 10 {
			w.openThreads(20)
		}
		report("Gateway RSS after 200 threads, max_agents = 64", w.resident(w.gateway))
		time.Sleep(7 * time.Second)
		report("The same, 7 s later", w.resident(w.gateway))
	})
}

// addReplicas returns once Slack takes turns between the first gateway and n more.
func (w *world) addReplicas(n int) (added []*process) {
	sockets := w.slack.Sockets()
	for i := range n {
		added = append(added, w.replica(fmt.Sprint("replica", i)))
	}
	w.await("the replicas to connect", func() bool { return w.slack.Sockets() >= sockets*(n+1) })
	return added
}

// openThreads has n threads answered at once, each in a channel of its own.
func (w *world) openThreads(n int) (threads []ids.Thread) {
	for range n {
		threads = append(threads, w.Mention(w.ada, w.AddChannel("room"), script.Run(script.Say("Hello."))).Thread)
	}
	for _, thread := range threads {
		w.answer(thread, 1)
	}
	return threads
}

// followUps runs short turns in 20 threads at once, and returns how many ended each
// second, and the gateways' CPU time for each.
func (w *world) followUps(gateways ...*process) (rate float64, cpu time.Duration) {
	const threads, each = 20, 50
	opened := w.openThreads(threads)
	began, before := time.Now(), w.cpuTime(gateways...)
	var people sync.WaitGroup
	for _, thread := range opened {
		people.Go(func() { w.converse(thread, each) })
	}
	people.Wait()
	return threads * each / time.Since(began).Seconds(), (w.cpuTime(gateways...) - before) / (threads * each)
}

// converse asks n times, each as soon as the last answer is whole. It polls, since
// looking at every thread after each change would take the gateway's cores.
func (w *world) converse(thread ids.Thread, n int) {
	for range n {
		text := fmt.Sprint("Answer ", time.Now().UnixNano())
		w.Reply(w.ada, thread, script.Run(script.Say(text)))
		time.Sleep(w.setup.latency)
		for deadline := time.Now().Add(time.Minute); ; time.Sleep(2 * time.Millisecond) {
			if last := w.slack.Latest(thread); last.Body == text && slices.ContainsFunc(last.Notes, footer.MatchString) {
				break
			}
			if time.Now().After(deadline) {
				w.Errorf("gave up waiting for %q", text)
				return
			}
		}
	}
}

// cpuTime is what processes have used so far, without their children.
func (w *world) cpuTime(processes ...*process) (total time.Duration) {
	for _, p := range processes {
		threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/schedstat", p.cmd.Process.Pid))
		for _, thread := range threads {
			stat, err := os.ReadFile(thread)
			w.must(err)
			var used time.Duration
			_, err = fmt.Sscan(string(stat), &used)
			w.must(err)
			total += used
		}
	}
	return total
}

// resident is a process's RSS, and how much of that is not merely a cache of files.
func (w *world) resident(p *process) string {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.cmd.Process.Pid))
	w.must(err)
	mebibytes := func(field string) (kib float64) {
		_, rest, _ := strings.Cut(string(status), field+":")
		_, err := fmt.Sscan(rest, &kib)
		w.must(err)
		return kib / 1024
	}
	return fmt.Sprintf("%.1f MiB (%.1f anonymous)", mebibytes("VmRSS"), mebibytes("RssAnon"))
}

func middle(times []time.Duration) time.Duration {
	return slices.Sorted(slices.Values(times))[len(times)/2]
}

func inMillis(d time.Duration) string {
	if d < 10*time.Millisecond {
		return fmt.Sprintf("%.1f ms", d.Seconds()*1000)
	}
	return fmt.Sprint(d.Milliseconds(), " ms")
}
