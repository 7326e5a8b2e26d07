package outbox

import (
	"fmt"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"chatbot/gateway"
	"chatbot/sessions"
	"chatbot/sessions/boltstore"
)

func TestUrgentCallsGoFirstAndNoneBeforeItsWaitEnds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		pacer, budgets := newTestPacer(t), []gateway.Budget{{Key: "edit", Every: time.Second, Burst: 3, Reserve: 1}}
		if err := pacer.Obey(t.Context(), &gateway.RateLimitError{RetryAfter: 30 * time.Second}, budgets); err != nil {
			t.Fatal(err)
		}

		start, calls := time.Now(), make(chan string, 9)
		var callers sync.WaitGroup
		for _, name := range []string{"progress1", "progress2", "card", "answer"} {
			callers.Go(func() {
				kind := urgent
				if strings.HasPrefix(name, "progress") {
					kind = patient
				}
				if err := pacer.spend(t.Context(), kind, budgets); err == nil {
					calls <- fmt.Sprint(name, "@", time.Since(start))
				}
			})
			synctest.Wait()
		}
		callers.Wait()
		if got, want := fmt.Sprint(<-calls, " ", <-calls, " ", <-calls, " ", <-calls), "card@30s answer@31s progress1@33s progress2@34s"; got != want {
			t.Errorf("got %s, want %s", got, want)
		}
		if len(pacer.lines) > 0 {
			t.Error("a line outlived its callers")
		}
	})
}

func TestA429HalvesTheBurstForAWhile(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		pacer, budgets := newTestPacer(t), []gateway.Budget{{Key: "edit", Every: time.Second, Burst: 8}}
		burstAfter := func(limit gateway.RateLimitError, rest time.Duration) (n int) {
			if err := pacer.Obey(t.Context(), &limit, budgets); err != nil {
				t.Fatal(err)
			}
			for time.Sleep(rest); pacer.try(t.Context(), urgent, budgets); {
				n++
			}
			return n
		}
		refused := gateway.RateLimitError{RetryAfter: time.Second}
		got := fmt.Sprint(burstAfter(gateway.RateLimitError{Foreseen: true}, time.Minute),
			burstAfter(refused, time.Minute), burstAfter(refused, time.Minute), burstAfter(refused, time.Minute), burstAfter(refused, time.Hour))
		if want := "8 4 2 2 8"; got != want {
			t.Errorf("bursts are %s, want %s", got, want)
		}
	})
}

func newTestPacer(t *testing.T) *Pacer {
	backend, err := boltstore.Open(filepath.Join(t.TempDir(), "store.db"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = backend.Close() })
	store, _ := sessions.Open(t.Context(), backend, sessions.Retention{})
	return NewPacer(store, 1)
}
