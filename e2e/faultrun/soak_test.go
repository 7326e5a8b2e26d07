package faultrun

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"syscall"
	"testing"
	"time"
)

// warmUp is how many rounds it takes to fill a gateway's pools.
const warmUp = 2

// TestSoak alternates a round of load and faults with a rest, in which it reads what
// the gateways hold. Two of them run throughout. The third is ended after the warm-up,
// to count the goroutines that the others should still have at the end.
func TestSoak(t *testing.T) {
	if *soak == 0 || os.Getuid() != 0 {
		t.Skip("this needs -soak, and root to list a gateway's open files")
	}
	s := newSite(t, 3, `idle_timeout = "2s"`)
	s.start(3)
	var (
		memory, files [2][]int
		usual         int
	)
	for round, end := 1, time.Now().Add(*soak); round <= 2*warmUp || time.Now().Before(end); round++ {
		s.storm(uint64(round), 200, nil)
		s.settle()
		for i, r := range s.replicas[:2] {
			s.await("the idle agents to end", func() bool { return len(r.agents()) == 0 })
			status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", r.process.Pid))
			s.must(err)
			kB, err := strconv.Atoi(tagIn(regexp.MustCompile(`RssAnon:\s*(\d+)`), string(status)))
			s.must(err)
			open, err := os.ReadDir(fmt.Sprintf("/proc/%d/fd", r.process.Pid))
			s.must(err)
			memory[i], files[i] = append(memory[i], kB), append(files[i], len(open))
		}
		if t.Log("after round", round, memory, files); round == warmUp {
			usual = s.replicas[2].goroutines()
		}
	}
	// The leeway is for idle connections, and for the collector's timing.
	flat := func(what string, early, late []int, leeway int) {
		report := t.Logf
		if slices.Min(late) > slices.Max(early)+leeway {
			report = t.Errorf
		}
		report("%s: %v at first, %v at last", what, early, late)
	}
	for i, r := range s.replicas[:2] {
		last := len(files[i]) - 2
		flat("kB of memory", memory[i][:warmUp], memory[i][last:], 4<<10)
		flat("open files", files[i][:warmUp], files[i][last:], 8)
		flat("goroutines", []int{usual}, []int{r.goroutines()}, 16)
	}
	s.judge()
}

// goroutines counts them in the dump of a gateway that is made to quit, and starts it again.
func (r *replica) goroutines() int {
	r.await("the idle agents to end", func() bool { return len(r.agents()) == 0 })
	before := len(r.log())
	r.restart(syscall.SIGQUIT, 0)
	return len(regexp.MustCompile(`(?m)^goroutine \d+ `).FindAll(r.log()[before:], -1))
}
