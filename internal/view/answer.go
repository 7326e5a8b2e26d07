package view

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"chatbot/gateway"
	"chatbot/sessions"
)

func finished(a *sessions.Answer) View {
	r := a.Result
	v := View{Text: a.Text, Notes: slices.Clone(r.Remarks), File: gateway.File{Name: "answer-" + string(a.Turn) + ".md"}}
	if ending := Ending(*r); ending != "" {
		v.Notes = append(v.Notes, ending)
	} else if strings.TrimSpace(a.Text) == "" {
		v.Notes = append(v.Notes, "The agent finished without saying anything.")
	}
	v.Notes = append(v.Notes, footer(a))

	if a.Tools > 0 {
		v.Buttons = append(v.Buttons, button("Details", gateway.Neutral, Action{Kind: ShowTools, Ref: string(a.Turn)}))
	}
	if r.Outcome.WentWrong() {
		v.Buttons = append(v.Buttons, button("Retry", gateway.Primary, Action{Kind: RetryTurn, Ref: string(a.Turn)}))
	}
	return v
}

// Ending says why a turn ended, or is "" for one that was answered.
func Ending(r sessions.Result) string {
	switch r.Outcome {
	case sessions.Answered:
		return ""
	case sessions.Stopped:
		return "🛑 " + r.Reason
	case sessions.Interrupted:
		return "⚠️ " + cmp.Or(r.Reason, "Interrupted: the gateway stopped during this turn. The agent may have done part of the work.")
	default:
		return "⚠️ " + r.Reason
	}
}

func footer(a *sessions.Answer) string {
	r := a.Result
	var parts []string
	if r.Commit != "" {
		parts = append(parts, fmt.Sprintf("%s@%.7s", r.Repo, r.Commit))
	} else if r.Repo != "" {
		parts = append(parts, r.Repo)
	}
	if r.ReadOnly {
		parts = append(parts, "read-only")
	}
	if a.Tools > 0 {
		parts = append(parts, Count(a.Tools, "tool"))
	}
	parts = append(parts, Duration(r.Took))
	if r.Cost > 0 {
		parts = append(parts, Money(r.Cost, r.Currency))
	}
	if r.Outcome.WentWrong() {
		parts = append(parts, "ref "+string(a.Turn))
	}
	return strings.Join(parts, " · ")
}

// Duration writes a time as people say it: 0.4s, 12s, 3m 5s, 1h.
func Duration(d time.Duration) string {
	if d < 10*time.Second {
		return fmt.Sprintf("%gs", float64(d.Round(100*time.Millisecond).Milliseconds())/1000)
	}
	seconds := int(d.Round(time.Second).Seconds())
	var parts []string
	for i, n := range []int{seconds / 3600, seconds / 60 % 60, seconds % 60} {
		if n > 0 {
			parts = append(parts, fmt.Sprintf("%d%c", n, "hms"[i]))
		}
	}
	return strings.Join(parts[:min(len(parts), 2)], " ")
}

// Money writes an amount, with more places for one under a cent.
func Money(amount sessions.Micros, currency string) string {
	text := fmt.Sprintf("%.2f", amount.Float())
	if amount > 0 && amount.Float() < 0.01 {
		text = fmt.Sprintf("%.4f", amount.Float())
	}
	if currency == "USD" {
		return "$" + text
	}
	return strings.TrimSpace(text + " " + Line(currency, 8))
}
