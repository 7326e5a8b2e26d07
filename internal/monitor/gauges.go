package monitor

import (
	"context"
	"errors"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"chatbot/internal/conversation"
	"chatbot/sessions"
)

// storeTimeout leaves a scrape time to report all else when the store hangs.
const storeTimeout = 2 * time.Second

// gauges are read when they are scraped.
type gauges struct{ *conversation.Replica }

// Describe promises nothing, since the store's gauges are missing while it is down.
func (gauges) Describe(chan<- *prometheus.Desc) {}

func (g gauges) Collect(out chan<- prometheus.Metric) {
	gauge := func(name, help string, value int, labels prometheus.Labels) {
		out <- prometheus.MustNewConstMetric(prometheus.NewDesc(name, help, nil, labels), prometheus.GaugeValue, float64(value))
	}
	oneIf := map[bool]int{true: 1}
	for name, platform := range g.Platforms {
		gauge("chatbot_platform_connected", "Whether the socket is live.", oneIf[platform.Offline() == 0], prometheus.Labels{"platform": string(name)})
	}
	gauge("chatbot_store_up", "Whether the store takes this gateway's writes.", oneIf[g.Leased()], nil)

	pool := g.Pool.Census()
	for state, n := range map[string]int{"busy": pool.Busy, "idle": pool.Idle} {
		gauge("chatbot_agents", "This gateway's agent processes.", n, prometheus.Labels{"state": state})
	}
	gauge("chatbot_agents_max", "The setting max_agents.", g.Pool.Size(), nil)
	gauge("chatbot_turns_waiting", "Turns that wait for one of this gateway's agents.", pool.Waiting, nil)

	if b, err := readBacklog(g.Store); err == nil {
		gauge("chatbot_queue_depth", "Questions and commands that wait in their threads, on all gateways.", b.queued, nil)
		gauge("chatbot_turns_running", "Turns that have started and not ended, on all gateways.", b.running, nil)
		gauge("chatbot_approvals_open", "Cards that wait for a click, on all gateways.", b.cards, nil)
	}
}

type backlog struct{ queued, running, cards int }

// readBacklog reads only the threads that have work.
func readBacklog(store *sessions.Store) (b backlog, err error) {
	ctx, cancel := context.WithTimeout(context.Background(), storeTimeout)
	defer cancel()
	working, err := store.Working(ctx)
	if err != nil {
		return b, err
	}
	for _, id := range working {
		t, err := store.Get(ctx, id)
		if errors.Is(err, sessions.ErrNotFound) {
			continue
		} else if err != nil {
			return b, err
		}
		b.queued += len(t.Queue)
		if t.Turn != nil {
			b.running++
		}
		for _, d := range t.Outbox {
			if d.Approval != nil && d.Approval.Verdict == nil {
				b.cards++
			}
		}
	}
	return b, nil
}
