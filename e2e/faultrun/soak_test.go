package faultrun

import (
	"fmt"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"testing"
	"time"
)

// TestSoak alternates a round of load and faults with a rest, in which it reads what
// each gateway holds. No gateway is restarted, since that would hide a leak.
func TestSoak(t *testing.T) {
	if *soak == 0 {
		t.Skip("give -soak a length of time")
	}
	s := newSite(t, 3, "")
	s.start(3)
	// Slack is how much idle connections and the collector's timing can add.
	gauges := []struct {
		name  string
		slack float64
		reads [3][]float64
	}{
		{name: "go_goroutines", slack: 10},
		{name: "process_open_fds", slack: 5},
		{name: "go_memstats_next_gc_bytes", slack: 2 << 20},
		{name: "process_resident_memory_bytes", slack: 4 << 20},
	}
	for round, end := uint64(1), time.Now().Add(*soak); round <= 6 || time.Now().Before(end); round++ {
		const messages = 300
		s.storm(round, messages, nil)
		s.settle()
		for i, r := range s.replicas {
			metrics := r.metrics()
			for g := range gauges {
				value, err := strconv.ParseFloat(tagIn(regexp.MustCompile(`\n`+gauges[g].name+` (\S+)`), metrics), 64)
				s.must(err)
				gauges[g].reads[i] = append(gauges[g].reads[i], value)
			}
		}
	}
	for _, g := range gauges {
		for i, reads := range g.reads {
			report := t.Logf
			// The first three rounds fill the pools.
			if slices.Min(reads[len(reads)-2:]) > slices.Max(reads[:3])+g.slack {
				report = t.Errorf
			}
			report("%s of replica %d: %.0f", g.name, i, reads)
		}
	}
	s.judge()
}

func (r *replica) metrics() string {
	address := tagIn(regexp.MustCompile(`msg=listening address=(\S+)`), string(r.log()))
	response, err := http.Get(fmt.Sprintf("http://%s/metrics", address))
	r.must(err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	r.must(err)
	return string(body)
}
