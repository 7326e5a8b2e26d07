package faultrun

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"sync"
	"testing"
	"time"
)

var (
	seeds     = flag.Uint64("seeds", 0, "how many fault runs to make (with CI set, one short one)")
	firstSeed = flag.Uint64("seed", 1, "the first run's seed")
	size      = flag.Int("messages", 1000, "how many messages each run has")
	soak      = flag.Duration("soak", 0, "how long to look for leaks")
	keep      = flag.String("keep", "", "a `directory` for the gateways' logs")
)

func slow(t *testing.T) {
	if *seeds == 0 && os.Getenv("CI") == "" {
		t.Skip("this takes a while: give -seeds, or set CI")
	}
	t.Parallel()
}

// oneRound is about how long it takes to inflict each fault once.
const oneRound = 45 * time.Second

// A seed settles the messages and each list's order of faults, but not how they interleave.
func TestFaults(t *testing.T) {
	slow(t)
	messages := *size
	if *seeds == 0 {
		messages = 120
	}
	for seed := *firstSeed; seed < *firstSeed+max(*seeds, 1); seed++ {
		t.Run(fmt.Sprint("seed", seed), func(t *testing.T) {
			t.Parallel()
			s := newSite(t, 3, `drain_timeout = "3s"`)
			s.start(3)
			s.storm(seed, messages, s.gatewayFaults())
			s.judge()
			if answered := s.tally["ending: Answered"]; answered < messages/3 {
				t.Errorf("only %d were answered, so the run shows little", answered)
			}
		})
	}
}

// storm sends messages while the store, the platforms and the agents fail, and the
// gateways too in the given ways.
func (s *site) storm(seed uint64, messages int, ofGateways []fault) {
	loaded, done := context.WithCancel(s.Context())
	random := func(stream uint64) *rand.Rand { return rand.New(rand.NewPCG(seed, stream)) }
	// On a slow machine, failures are ordered faster than calls use them up.
	defer s.slack.Heal()
	defer s.discord.Heal()
	var all sync.WaitGroup
	defer all.Wait()
	all.Go(func() {
		defer done()
		s.load(seed, oneRound/time.Duration(messages), true, func(planned int) int { return messages - planned })
	})
	all.Go(func() { s.wreak(loaded, random(1), 4*time.Second, ofGateways) })
	all.Go(func() { s.wreak(loaded, random(2), 2*time.Second, s.platformFaults()) })
	s.wreak(loaded, random(3), 12*time.Second, s.storeFaults())
}
