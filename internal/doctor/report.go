// Package doctor is `chatbot doctor`: it tries all that a gateway would need, and
// changes none of it.
package doctor

import (
	"context"
	"fmt"
	"io"
	"strings"

	"chatbot/internal/checkup"
	"chatbot/internal/progress"
)

var marks = [...]string{checkup.Passed: "✓", checkup.Warning: "!", checkup.Failed: "✗"}

// Report prints findings as they come, and counts them.
type Report struct {
	Out    io.Writer
	counts [len(marks)]int
}

// Section runs some checks under a title.
func (r *Report) Section(ctx context.Context, title string, check func() checkup.Findings) {
	if ctx.Err() == nil {
		fmt.Fprintln(r.Out, title)
		r.step(ctx, "Checking", check)
	}
}

// step shows what it is doing for as long as that takes.
func (r *Report) step(ctx context.Context, doing string, check func() checkup.Findings) {
	done := progress.Show(doing)
	found := check()
	done()
	if ctx.Err() != nil { // they say only that
		return
	}
	for _, f := range found {
		for line := range strings.Lines(f.Text) { // joined errors have one each
			r.counts[f.Level]++
			fmt.Fprintf(r.Out, "  %s %s\n", marks[f.Level], strings.TrimSpace(line))
		}
	}
}

// Verdict is an error if any check failed, or not all were made.
func (r *Report) Verdict(ctx context.Context) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	fmt.Fprintln(r.Out)
	tally := fmt.Sprintf("%d passed, %d to note, %d failed", r.counts[checkup.Passed], r.counts[checkup.Warning], r.counts[checkup.Failed])
	if r.counts[checkup.Failed] > 0 {
		return fmt.Errorf("%s: cure what is marked %s, and run this again", tally, marks[checkup.Failed])
	}
	fmt.Fprintf(r.Out, "%s: ready for `chatbot serve`.\n", tally)
	return nil
}
