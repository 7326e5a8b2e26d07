package monitor

import (
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"chatbot/internal/conversation"
	"chatbot/internal/ids"
	"chatbot/internal/outbox"
	"chatbot/sessions"
)

// The series of these start at 0, without which rate() misses the first of each.
var (
	outcomes = []sessions.Outcome{
		sessions.Answered, sessions.CutShort, sessions.Stopped, sessions.TimedOut,
		sessions.Refused, sessions.Capped, sessions.Failed, sessions.Interrupted,
	}
	verdicts = []sessions.State{"allowed", "rejected", sessions.Expired, sessions.Lapsed, sessions.Retracted, sessions.Unshown}
)

// count has the replica's work counted in the registry from now on.
func count(r *conversation.Replica, registry prometheus.Registerer) {
	create := promauto.With(registry)
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		return create.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, labels)
	}
	timer := func(name, help string, buckets ...float64) func(ids.Platform, time.Duration) {
		times := create.NewHistogramVec(prometheus.HistogramOpts{Name: name, Help: help, Buckets: buckets}, []string{"platform"})
		for platform := range r.Platforms {
			times.WithLabelValues(string(platform))
		}
		return func(on ids.Platform, d time.Duration) { times.WithLabelValues(string(on)).Observe(d.Seconds()) }
	}
	turns := counter("chatbot_turns_total", "Turns that have ended.", "platform", "outcome")
	approvals := counter("chatbot_approvals_total", "Cards that have been settled.", "platform", "verdict")
	cost := counter("chatbot_cost_total", "Cost as each repository's agent reports it, in its currency.", "repo")
	writes := counter("chatbot_platform_writes_total", "Attempts to post, edit, delete or upload.", "platform", "result")

	for name, platform := range r.Platforms {
		labels := prometheus.Labels{"platform": string(name)}
		r.Platforms[name] = countWrites(platform, writes.MustCurryWith(labels))
		for _, outcome := range outcomes {
			turns.WithLabelValues(string(name), string(outcome))
		}
		for _, verdict := range verdicts {
			approvals.WithLabelValues(string(name), string(verdict))
		}
	}
	for name := range r.Repos {
		cost.WithLabelValues(name)
	}
	r.Store.Observe(func(e sessions.Event) {
		switch platform := string(ids.PlatformOf(e.Thread)); e.Kind {
		case sessions.EventVerdict:
			approvals.WithLabelValues(platform, e.Detail).Inc()
		case sessions.EventOutcome:
			turns.WithLabelValues(platform, e.Detail).Inc()
			if e.Cost > 0 { // a counter panics at less
				cost.WithLabelValues(e.Repo).Add(e.Cost)
			}
		default:
		}
	})
	r.Stopwatch = outbox.NewStopwatch(
		timer("chatbot_first_text_seconds", "From a turn's start until the platform has its first words.", 0.25, 0.5, 1, 2, 4, 8, 15, 30, 60, 120, 300),
		timer("chatbot_lag_seconds", "From the agent's writing words until the platform has them.", 0.05, 0.1, 0.25, 0.5, 1, 1.5, 2, 4, 8, 15, 60),
	)
}
