// Package records shows the operator what the store holds, and erases it for them.
package records

import (
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"text/tabwriter"
	"time"
	"unicode"

	"chatbot/internal/markdown"
	"chatbot/internal/view"
	"chatbot/sessions"
)

// List writes a line for each of the latest threads that has not been forgotten, and
// reports whether the limit left any unread.
func List(ctx context.Context, store *sessions.Store, limit int, out io.Writer) (more bool, _ error) {
	latest, err := store.Latest(ctx, limit+1)
	if err != nil {
		return false, err
	}
	type row struct {
		updated time.Time
		text    string
	}
	var rows []row
	for _, id := range latest[:min(limit, len(latest))] {
		t, err := store.Get(ctx, id)
		if errors.Is(err, sessions.ErrNotFound) || err == nil && t.Title == "" {
			continue
		}
		if err != nil {
			return false, err
		}
		rows = append(rows, row{t.Updated, fmt.Sprintf("%s\t%s\t%s\t%s\t%d\t%s", t.ID, stamp(t.Updated), standing(t), t.Repo, t.Turns, cell(t.Title))})
	}
	slices.SortFunc(rows, func(a, b row) int { return b.updated.Compare(a.updated) })
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "THREAD\tUPDATED (UTC)\tSTATE\tREPO\tTURNS\tTITLE")
	for _, r := range rows {
		fmt.Fprintln(table, r.text)
	}
	return len(latest) > limit, table.Flush()
}

// Show writes a thread's state, and a line for each of its turns.
func Show(ctx context.Context, store *sessions.Store, t *sessions.Thread, out io.Writer) error {
	turns, err := transcript(ctx, store, t)
	if err != nil {
		return err
	}
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintf(table, "Thread:\t%s\nTitle:\t%s\nState:\t%s, %d queued\nRepo:\t%s\nAgent:\t%s\nSession:\t%s\nReplica:\t%s\n\n",
		t.ID, cell(t.Title), standing(t), len(t.Queue), t.Repo, t.Session.Agent, cell(t.Session.ID), t.Owner.Replica)
	fmt.Fprintln(table, "REF\tSTARTED (UTC)\tASKER\tOUTCOME\tTOOK\tTOOLS\tQUESTION")
	for _, turn := range turns {
		q, r := turn.Question, turn.Result
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\t%d\t%s\n", q.ID, stamp(turn.At), q.Asker.ID, r.Outcome, view.Duration(r.Took), len(r.Tools), cell(q.Text))
	}
	return table.Flush()
}

// Export writes a thread's transcript as Markdown.
func Export(ctx context.Context, store *sessions.Store, t *sessions.Thread, out io.Writer) error {
	turns, err := transcript(ctx, store, t)
	if err != nil {
		return err
	}
	var b strings.Builder
	fmt.Fprintf(&b, "# %s\n\nThread %s, about %s.\n", markdown.Escape(t.Title), markdown.Code(string(t.ID)), markdown.Code(t.Repo))
	for _, turn := range turns {
		q, r := turn.Question, turn.Result
		fmt.Fprintf(&b, "\n## %s, %s UTC\n\n", markdown.Escape(view.Name(q.Asker)), stamp(turn.At))
		for _, quote := range q.Context {
			fmt.Fprintf(&b, "> %s: %s\n\n", markdown.Escape(view.Name(quote.From)), strings.ReplaceAll(quote.Text, "\n", "\n> "))
		}
		fmt.Fprintf(&b, "%s\n\n### Answer\n\n", q.Text)
		for _, tool := range r.Tools {
			fmt.Fprintf(&b, "- %s\n", markdown.Escape(view.ToolLine(tool, 300)))
		}
		if len(r.Tools) > 0 {
			b.WriteString("\n")
		}
		fmt.Fprintln(&b, strings.TrimSpace(r.Text+"\n\n"+markdown.Escape(view.Ending(r))))
	}
	_, err = io.WriteString(out, harmless(b.String()))
	return err
}

func transcript(ctx context.Context, store *sessions.Store, t *sessions.Thread) (turns []sessions.Exchange, _ error) {
	for turn, err := range store.Transcript(ctx, t.ID) {
		if err != nil {
			return nil, err
		}
		turns = append(turns, turn)
	}
	slices.Reverse(turns)
	return turns, nil
}

func standing(t *sessions.Thread) string {
	switch {
	case t.Turn != nil:
		return "running"
	case t.HasWork() || len(t.Queue) > 0:
		return "waiting"
	case t.Followed():
		return "idle"
	default:
		return "closed"
	}
}

func stamp(t time.Time) string { return t.UTC().Format("2006-01-02 15:04") }

func cell(text string) string { return harmless(view.Line(text, 60)) }

// controls matches all control characters but tabs and newlines, and CRLF as one.
var controls = regexp.MustCompile(`\r\n|[^\P{Cc}\t\n]`)

// harmless keeps what people and agents wrote from steering the operator's terminal.
func harmless(text string) string {
	return controls.ReplaceAllStringFunc(text, func(found string) string {
		if found == "\r\n" {
			return found
		}
		return string(unicode.ReplacementChar)
	})
}
