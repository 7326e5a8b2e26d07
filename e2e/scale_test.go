package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"chatbot/e2e/script"
	"chatbot/internal/ids"
	"chatbot/internal/secret"
	"chatbot/internal/state"
	"chatbot/sessions"
)

func TestMeasureToolCalls(t *testing.T) {
	onEachStore(t, func(t *testing.T, redis bool, report func(measure, figure string)) {
		w := start(t, flatOut(redis))
		thread := w.openThreads(1)[0]
		cost := func(calls int) string {
			const turns = 5
			before := w.cpuTime(w.gateway)
			for range turns {
				w.followUp(thread, script.Tools(calls))
			}
			return inMillis((w.cpuTime(w.gateway) - before) / turns)
		}
		report("Gateway CPU for a turn of 50 / 500 tool calls", cost(50)+" / "+cost(500))
	})
}

func TestMeasureLongThread(t *testing.T) {
	onEachStore(t, func(t *testing.T, redis bool, report func(measure, figure string)) {
		s := flatOut(redis)
		s.latency = 0
		w := start(t, s)
		thread := w.openThreads(1)[0]
		cost := func(turns int) string {
			before := w.cpuTime(w.gateway)
			w.converse(thread, turns)
			return inMillis((w.cpuTime(w.gateway) - before) / time.Duration(turns))
		}
		first, _, last := cost(100), cost(800), cost(100)
		report("Gateway CPU per turn, first / last 100 of a thread's 1,000", first+" / "+last)
		report("`sessions export` of that thread", w.timeCLI("sessions", "export", string(thread)))
	})
}

func TestMeasureReplicas(t *testing.T) {
	onEachStore(t, func(t *testing.T, redis bool, report func(measure, figure string)) {
		if !redis {
			t.Skip("the embedded store has one replica")
		}
		w := start(t, flatOut(redis))
		rate, cpu := w.followUps(append(w.addReplicas(2), w.gateway)...)
		report("Follow-up turns a second and CPU for each, 3 replicas", fmt.Sprintf("%.0f, %s", rate, inMillis(cpu)))
	})
}

func TestMeasureStoredThreads(t *testing.T) {
	onEachStore(t, func(t *testing.T, redis bool, report func(measure, figure string)) {
		w := newWorld(t, timed(redis))
		w.cli("version") // builds it
		measures := []string{"Start-up", "Idle CPU a second, with its sweeps", "`sessions` in chat", "`chatbot sessions`"}
		figures := func() []string {
			began := time.Now()
			w.serve()
			defer w.kill()
			started, before := time.Since(began), w.cpuTime(w.gateway)
			const idle = 4
			time.Sleep(idle * time.Second)
			sweeping := (w.cpuTime(w.gateway) - before) / idle
			began = time.Now()
			w.told(w.ada, "Your latest threads", func() { w.Slash(w.ada, w.general, "sessions") })
			return []string{inMillis(started), inMillis(sweeping), inMillis(time.Since(began)), w.timeCLI("sessions")}
		}
		w.storeThreads(0, 100)
		few := figures()
		w.storeThreads(100, 100_000)
		for i, many := range figures() {
			report(measures[i]+", 100 / 100,000 stored threads", few[i]+" / "+many)
		}
	})
}

func TestMeasureCommands(t *testing.T) {
	onEachStore(t, func(t *testing.T, redis bool, report func(measure, figure string)) {
		w := start(t, flatOut(redis))
		thread := string(w.openThreads(20)[0])
		for _, command := range []string{"version", "manifest slack", "sessions", "sessions show ID", "sessions export ID", "audit", "sessions delete ID"} {
			report("`chatbot "+command+"`", w.timeCLI(strings.Fields(strings.Replace(command, "ID", thread, 1))...))
		}
		if redis {
			return // a chat never uses it
		}
		report("`chatbot chat`, start to end of one answer, less the agent's start", inMillis(timeOf(func() {
			chat := w.command("chat")
			chat.Stdin = strings.NewReader(script.Run(script.Say("Hello.")) + "\n")
			w.must(chat.Run())
		})-startTakes))
	})
}

func (w *world) timeCLI(args ...string) string { return inMillis(timeOf(func() { w.cli(args...) })) }

func timeOf(run func()) time.Duration {
	took := make([]time.Duration, 5)
	for i := range took {
		began := time.Now()
		run()
		took[i] = time.Since(began)
	}
	return middle(took)
}

// storeThreads adds idle threads of Ada's, with one turn each, while no gateway runs.
func (w *world) storeThreads(from, to int) {
	var url string
	for _, variable := range w.env {
		if value, ok := strings.CutPrefix(variable, "REDIS_URL="); ok {
			url = value
		}
	}
	dir, err := state.Lock(w.state)
	w.must(err)
	defer dir.Close()
	const month = 30 * 24 * time.Hour
	store, err := dir.Open(w.Context(), secret.Secret(url), sessions.Retention{Transcript: month, Audit: month})
	w.must(err)
	defer store.Close()
	var writers errgroup.Group
	writers.SetLimit(256)
	for n := from; n < to; n++ {
		writers.Go(func() error {
			return store.Update(w.Context(), ids.Thread(fmt.Sprintf("%s:1700000000.%06d", w.general, n)), func(t *sessions.Thread) error {
				t.Channel, t.Repo, t.Title = w.general, "demo", "Where are pelicans counted?"
				err := t.Ask(sessions.Question{ID: sessions.TurnID(sessions.NewID()), Asker: sessions.Person{ID: w.ada}, Text: t.Title})
				t.Start()
				t.Finish(sessions.Result{Outcome: sessions.Answered, Text: "In the README."}, "")
				t.Outbox = nil
				return err
			})
		})
	}
	w.must(writers.Wait())
}

func TestSessionsListsTheLatestUnlessAskedForAll(t *testing.T) {
	w := newWorld(t, setup{})
	w.storeThreads(0, 1)
	w.serve()
	w.has(w.cli("sessions"), ".000000", "¬--all")
	w.kill()
	w.storeThreads(1, 101)
	w.serve()
	w.has(w.cli("sessions"), ".000001", ".000100", "¬.000000", "--all")
	w.has(w.cli("sessions", "list", "--all"), ".000000", ".000100", "¬--all")
}
