package e2e

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"chatbot/e2e/script"
	"chatbot/gateway/simtest"
	"chatbot/gateway/slack/slacksim"
	"chatbot/internal/ids"
)

var (
	starts  = slacksim.Match{Method: "chat.startStream"}
	appends = slacksim.Match{Method: "chat.appendStream"}
	stops   = slacksim.Match{Method: "chat.stopStream"}
)

// flow is the 40 words from first on, over two seconds.
func flow(first int) script.Step { return script.Serial(first, 20, 2*time.Second, 0) }

func serial(n int) string {
	words := make([]string, n)
	for i := range words {
		words[i] = fmt.Sprintf("%05d", i)
	}
	return strings.Join(words, " ")
}

func (w *world) called(kind string) int {
	return len(slices.DeleteFunc(w.Calls(), func(c simtest.Call) bool { return c.Kind != kind }))
}

// failedWith counts the calls that the platform answered with this status.
func (w *world) failedWith(status int) int {
	return len(slices.DeleteFunc(w.Calls(), func(c simtest.Call) bool { return c.Status != status }))
}

// words waits for a thread to come to rest, and returns all the words in it.
func (w *world) words(thread ids.Thread) string {
	w.Helper()
	w.answer(thread, 1)
	w.eventually("the thread to rest", func() bool { return strings.Contains(w.cli("sessions", "show", string(thread)), "idle") })
	equal(w, "live streams", w.slack.LiveStreams(), 0)
	return strings.Join(strings.Fields(strings.Join(w.bodies(thread), " ")), " ")
}

// trickle has the agent say a word at a time, for as long as it takes for something to hold.
func (w *world) trickle(holds func() bool, steps ...script.Step) (thread ids.Thread, words int) {
	w.Helper()
	const most = 40
	var all []script.Step
	for i := range most {
		all = append(all, script.Say(fmt.Sprintf("%05d ", i)), script.Await(fmt.Sprint(w.dir, "/word", i)))
	}
	thread = w.ask(append(all, steps...)...).Thread
	w.prompted(1)
	for i := range most {
		if !holds() {
			time.Sleep(200 * time.Millisecond) // the pace of the agent, not a wait for the gateway
		}
		w.write(fmt.Sprint("word", i), "")
	}
	w.await("the stream", holds)
	return thread, most
}

func (w *world) appended() bool { return w.called(appends.Method) > 0 }

func TestAFlowingAnswerIsStreamedAndCanBeStopped(t *testing.T) {
	w := start(t, setup{})
	thread := w.ask(script.Tool("Reading"), script.Stream()).Thread
	w.await("appends", func() bool { return w.called(appends.Method) >= 3 })
	w.await("the first post to give up its words", func() bool { return strings.Count(w.screen(thread), "word1 ") == 1 })
	w.has(w.screen(thread), "Reading", "Working")
	w.Click(w.ada, w.button(thread, "Stop"))
	w.has(w.words(thread), "word1 word2 ")
	equal(w, "posts", len(w.Posts(thread)), 1)
	w.has(w.screen(thread), "Stopped by Ada", "[Details]")
	equal(w, "edits of the stream", w.Posts(thread)[0].Edits, 0)
}

func TestAStreamThatFailsLosesAndDoublesNothing(t *testing.T) {
	t.Parallel()
	for name, fault := range map[string]slacksim.Fault{
		"unavailable":           {Match: starts, Error: "feature_not_enabled"},
		"start is limited":      {Match: starts, Status: http.StatusTooManyRequests, RetryAfter: time.Minute},
		"start has no effect":   {Match: starts, Status: http.StatusBadGateway},
		"start has an effect":   {Match: starts, Status: http.StatusBadGateway, After: true},
		"append is limited":     {Match: appends, Status: http.StatusTooManyRequests, RetryAfter: time.Second},
		"append has no effect":  {Match: appends, Status: slacksim.Hangup},
		"append has an effect":  {Match: appends, Status: slacksim.Hangup, After: true},
		"stop is limited":       {Match: stops, Status: http.StatusTooManyRequests, RetryAfter: 3 * time.Second},
		"stop has an effect":    {Match: stops, Status: http.StatusBadGateway, After: true},
		"stop refuses the rest": {Match: stops, Error: "invalid_blocks"},
	} {
		t.Run(name, func(t *testing.T) {
			w := start(t, setup{})
			w.slack.Fail(fault)
			thread, n := w.trickle(func() bool { return w.appended() || fault.Match == starts && w.called(starts.Method) > 0 })
			equal(w, "words", w.words(thread), serial(n))
			equal(w, "posts", len(w.Posts(thread)), 1)
		})
	}
}

func TestAStreamIsEndedThoughThePostToReplaceItFails(t *testing.T) {
	t.Parallel()
	for name, effect := range map[string]bool{"with an effect": true, "with none": false} {
		t.Run(name, func(t *testing.T) {
			w := start(t, setup{})
			gate, open := w.gate()
			thread, n := w.trickle(w.appended, gate)
			w.slack.Fail(slacksim.Fault{Match: stops, Status: http.StatusTooManyRequests, RetryAfter: 4 * time.Second})
			w.slack.Fail(slacksim.Fault{Method: "chat.postMessage", Status: http.StatusBadGateway, After: effect})
			open()
			equal(w, "words", w.words(thread), serial(n))
			equal(w, "posts", len(w.Posts(thread)), 1)
		})
	}
}

func TestAStreamThatDiesGoesOnAsAnEditedPost(t *testing.T) {
	w := start(t, setup{})
	gate, open := w.gate()
	thread, n := w.trickle(w.appended, gate, flow(40))
	w.slack.KillStreams()
	open()
	equal(w, "words", w.words(thread), serial(n+40))
	equal(w, "posts", len(w.Posts(thread)), 1)
}

func TestAStreamEndsBeforeTheWaitForAnApproval(t *testing.T) {
	w := start(t, setup{})
	thread, n := w.trickle(w.appended, script.Edit("a.txt", "x"))
	allow := w.button(thread, "Allow")
	w.await("the stream to be stopped", func() bool { return w.called(stops.Method) == 1 })
	w.button(thread, "Stop")
	w.Click(w.ada, allow)
	w.has(w.words(thread), serial(n), "outcome: allow")
}

func TestAStreamShowsTheLastWordBeforeAPause(t *testing.T) {
	w := start(t, setup{})
	thread, _ := w.trickle(w.appended, script.Say("Looking."), script.Silence())
	w.see(thread, "Looking.")
	equal(w, "live streams", w.slack.LiveStreams(), 1)
}

func TestEachPageHasAStream(t *testing.T) {
	w := start(t, setup{})
	thread, _ := w.trickle(w.appended, script.Serial(40, 250, 4*time.Second, 30))
	equal(w, "words", w.words(thread), serial(1040))
	equal(w, "posts", len(w.Posts(thread)), 2)
}

func TestACrashDuringAStreamLosesAndDoublesNothing(t *testing.T) {
	t.Parallel()
	for _, during := range []slacksim.Match{starts, appends, stops} {
		t.Run(during.Method, func(t *testing.T) {
			w := start(t, setup{})
			hold, ending := w.slack.Hold(during), []script.Step{script.Silence()}
			if during == stops {
				ending = nil
			}
			thread, _ := w.trickle(func() bool { return hold.Reached() || w.appended() }, ending...)
			w.await("the call", hold.Reached)
			sightings := w.Sightings()
			w.kill()
			w.serve()
			words := w.words(thread)
			equal(w, "words", words, serial(len(strings.Fields(words))))
			for _, seen := range sightings {
				w.has(words, seen.Text)
			}
			equal(w, "posts", len(w.Posts(thread)), 1)
		})
	}
}

func TestALaterTurnNeverTakesAnEarlierStreamForItsOwn(t *testing.T) {
	w := start(t, setup{})
	gate, open := w.gate()
	// The second question is older than the first stream.
	thread := w.ask(script.Await(w.dir+"/begin"), flow(0), flow(40), gate).Thread
	w.prompted(1)
	w.Reply(w.ada, thread, script.Run(flow(80), flow(120)))
	w.see(thread, "Queued")
	w.write("begin", "")
	w.await("a stream", func() bool { return w.slack.LiveStreams() == 1 })
	w.slack.KillStreams()
	w.slack.Fail(slacksim.Fault{Match: starts, Status: http.StatusBadGateway})
	open()
	w.answer(thread, 2)
	equal(w, "words", w.words(thread), serial(160))
}

func TestStreamedTextPingsNobodyWhereverItIsCut(t *testing.T) {
	w := start(t, setup{})
	var steps []script.Step
	for i, piece := range []string{"<!chan", "nel> @he", "re `<!here", "> a` \n```\n<@", "U0BOT> @every", "one \n```\n"} {
		steps = append(steps, script.Chunks(piece), script.Await(fmt.Sprint(w.dir, "/piece", i)))
	}
	thread, _ := w.trickle(w.appended, steps...)
	for i := range len(steps) / 2 {
		time.Sleep(400 * time.Millisecond) // the pace of the agent
		w.write(fmt.Sprint("piece", i), "")
	}
	w.has(w.words(thread), "everyone")
	equal(w, "pings", strings.Join(w.Pings(), " "), "")
}

func TestWithNoEditsParagraphsGoOutAsPosts(t *testing.T) {
	w := start(t, setup{noStreams: "unknown_method"})
	w.slack.Fail(slacksim.Fault{Match: edits, Status: http.StatusTooManyRequests, RetryAfter: 10 * time.Minute})
	gate, open := w.gate()
	thread := w.ask(script.Serial(0, 40, 3*time.Second, 50), gate).Thread
	instalment := w.see(thread, "00099")
	w.has(shows(instalment), "00000", "¬00100", "¬[Stop]")
	w.button(thread, "Stop")
	open()
	equal(w, "words", w.words(thread), serial(120))
	equal(w, "posts", len(w.Posts(thread)), 2)
}
