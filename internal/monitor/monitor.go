// Package monitor serves /healthz, /readyz and /metrics.
//
// It watches a replica from outside: it wraps the platforms, hears the audit
// events that the store writes, and reads gauges when it is scraped. No label
// and no answer holds a person, a channel or a thread.
package monitor

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"chatbot/internal/conversation"
)

// Monitor is a running HTTP server.
type Monitor struct {
	address  net.Addr
	server   *http.Server
	serving  sync.WaitGroup
	registry *prometheus.Registry
	// watched is nil while the gateway starts.
	watched atomic.Pointer[readiness]
}

// Listen serves at once, so that a slow start, such as a first clone, counts as
// alive but not ready.
func Listen(ctx context.Context, address string) (*Monitor, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	if err != nil {
		return nil, fmt.Errorf(`%w: name a free port on an address of this machine, such as "127.0.0.1:9090"`, err)
	}
	m := &Monitor{address: listener.Addr(), registry: prometheus.NewRegistry()}
	m.registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	mux := http.NewServeMux()
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "ok\n") })
	mux.HandleFunc("GET /readyz", m.serveReady)
	// A compressor would take a megabyte to save a few kilobytes.
	mux.Handle("GET /metrics", promhttp.HandlerFor(m.registry, promhttp.HandlerOpts{DisableCompression: true, MaxRequestsInFlight: 4}))
	m.server = &http.Server{Handler: mux, ReadTimeout: 5 * time.Second, WriteTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute, MaxHeaderBytes: 16 << 10}
	m.serving.Go(func() { _ = m.server.Serve(listener) })
	return m, nil
}

// Watch hooks into a replica that has its platforms and is about to run. It drains
// from the end of quit.
func (m *Monitor) Watch(quit context.Context, r *conversation.Replica) {
	count(r, m.registry)
	m.registry.MustRegister(gauges{r})
	m.watched.Store(&readiness{quit: quit, leased: r.Leased, platforms: r.Platforms})
	r.Log.Info("listening", "address", m.address.String())
}

// Close stops the server.
func (m *Monitor) Close() {
	_ = m.server.Close()
	m.serving.Wait()
}

func (m *Monitor) serveReady(w http.ResponseWriter, _ *http.Request) {
	if faults := m.watched.Load().faults(); len(faults) > 0 {
		http.Error(w, strings.Join(faults, "\n"), http.StatusServiceUnavailable)
		return
	}
	_, _ = io.WriteString(w, "ok\n")
}
