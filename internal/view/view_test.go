package view

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"chatbot/gateway"
)

func TestALongPlanShowsTheStepsAroundTheCurrentOne(t *testing.T) {
	var steps []Step
	for i := range 9 {
		steps = append(steps, Step{Text: fmt.Sprint("step\n", i), Done: i < 3, Running: i == 3})
	}
	if got, want := plan(steps), []string{"☑ step 2", "▸ step 3", "☐ step 4", "☐ step 5 (and 3 more steps)"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestDuration(t *testing.T) {
	for d, want := range map[time.Duration]string{
		420 * time.Millisecond: "0.4s", 59600 * time.Millisecond: "1m", 185 * time.Second: "3m 5s", 2*time.Hour + 61*time.Second: "2h 1m",
	} {
		if got := Duration(d); got != want {
			t.Errorf("Duration(%s) = %s, want %s", d, got, want)
		}
	}
}

func FuzzParseAction(f *testing.F) {
	f.Add("decide:abc:2")
	f.Add("decide:abc:-1")
	f.Fuzz(func(t *testing.T, text string) {
		a, ok := ParseAction(gateway.Action(text))
		if again, _ := ParseAction(button("", gateway.Neutral, a).Action); ok && (a.Option < 0 || again != a) {
			t.Errorf("%q gives %+v, and then %+v", text, a, again)
		}
	})
}
