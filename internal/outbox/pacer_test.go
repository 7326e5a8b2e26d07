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
		backend, err := boltstore.Open(filepath.Join(t.TempDir(), "store.db"))
		if err != nil {
			t.Fatal(err)
		}
		defer backend.Close()
		store, _ := sessions.Open(t.Context(), backend, sessions.Retention{})
		pacer, budgets := NewPacer(store, 1), []gateway.Budget{{Key: "edit", Every: time.Second, Burst: 3, Reserve: 1}}
		if err := pacer.Obey(t.Context(), &gateway.RateLimitError{RetryAfter: 30 * time.Second}, budgets); err != nil {
			t.Fatal(err)
		}

		start, calls := time.Now(), make(chan string, 9)
		var callers sync.WaitGroup
		for _, name := range []string{"progress1", "progress2", "card", "answer"} {
			callers.Go(func() {
				if err := pacer.spend(t.Context(), !strings.HasPrefix(name, "progress"), budgets); err == nil {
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
