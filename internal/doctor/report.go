// Package doctor is `chatbot doctor`: it tries all that a gateway would need, and
// changes none of it.
package doctor

import (
	"context"
	"fmt"
	"io"

	"chatbot/internal/checkup"
	"chatbot/internal/progress"
)

// Report prints findings as they come, and counts them.
type Report struct {
	out    io.Writer
	counts map[checkup.Level]int
}

// NewReport prints to out, which is to scrub secrets.
func NewReport(out io.Writer) *Report { return &Report{out: out, counts: map[checkup.Level]int{}} }

// Section runs some checks under a title.
func (r *Report) Section(ctx context.Context, title string, check func() checkup.Findings) {
	if ctx.Err() == nil {
		fmt.Fprintln(r.out, title)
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
	fmt.Fprint(r.out, found)
	for _, f := range found {
		r.counts[f.Level]++
	}
}

// Verdict is an error if any check failed, or not all were made.
func (r *Report) Verdict(ctx context.Context) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	fmt.Fprintln(r.out)
	tally := fmt.Sprintf("%d passed, %d to note, %d failed", r.counts[checkup.Passed], r.counts[checkup.Warning], r.counts[checkup.Failed])
	if r.counts[checkup.Failed] > 0 {
		return fmt.Errorf("%s: cure what is marked %s, and run this again", tally, checkup.Failed)
	}
	fmt.Fprintf(r.out, "%s: ready for `chatbot serve`.\n", tally)
	return nil
}
