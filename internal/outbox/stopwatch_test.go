package outbox

import (
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"chatbot/internal/ids"
	"chatbot/sessions"
)

func TestLagCountsFromTheOldestWordsNotShown(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var first, lags []time.Duration
		s := NewStopwatch(
			func(_ ids.Platform, d time.Duration) { first = append(first, d) },
			func(_ ids.Platform, d time.Duration) { lags = append(lags, d) },
		)
		turn := &sessions.Turn{ID: "t", Started: time.Now()}
		d := &sessions.Delivery{Answer: &sessions.Answer{Turn: "t"}}
		hear := func(length int) {
			s.Heard(turn, length)
			time.Sleep(time.Second)
		}
		show := func(length int) { s.shown("slack", d, length, time.Now()) }

		hear(0) // a tool call
		show(0)
		hear(5)
		hear(9)
		show(9)
		hear(9)
		show(9)
		hear(12)
		d.Answer.Result = &sessions.Result{}
		show(0)
		show(0) // the answer's next page
		if got := fmt.Sprint(first, lags); got != "[3s] [2s 1s]" {
			t.Errorf("first text and lags: %s", got)
		}
	})
}
