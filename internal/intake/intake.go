// Package intake is where a platform's events enter. It checks who is speaking,
// works out what they want, and writes that to the thread's record, all before the
// event is acknowledged. It runs on whichever replica heard the event, and never
// touches an agent.
package intake

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"chatbot/gateway"
	"chatbot/internal/access"
	"chatbot/internal/agents"
	"chatbot/internal/budget"
	"chatbot/internal/ids"
	"chatbot/internal/markdown"
	"chatbot/internal/outbox"
	"chatbot/internal/secret"
	"chatbot/internal/tasks"
	"chatbot/sessions"
)

// Intake is the [gateway.Handler] of one platform.
type Intake struct {
	Platform gateway.Platform
	Store    *sessions.Store
	Pacer    *outbox.Pacer
	Policy   *access.Policy
	Caps     budget.Caps
	// Agents holds each repo's agent, by the repo's name.
	Agents      map[string]*agents.Agent
	Tasks       tasks.Set
	MaxBotTurns int
	Scrubber    *secret.Scrubber
	Log         *slog.Logger
}

// request is one event, as commands and buttons see it.
type request struct {
	*Intake
	gateway.Origin
	rights access.Rights
	// thread is empty for a slash command in a channel, and record is nil while
	// the bot has nothing stored for it.
	thread ids.Thread
	record *sessions.Thread
	// message is empty for a click or a reaction.
	message ids.Message
	// heardByAll names an event with no message that every replica may be handling.
	heardByAll  string
	sent        time.Time
	slash       bool
	latecomer   bool
	attachments []sessions.Attachment
}

// reply is Markdown for the event's author alone. It is an error so that returning
// it from a transition leaves the record as it was: what changes a thread is said
// in the thread, and what is said privately has changed nothing.
type reply string

func (r reply) Error() string { return string(r) }

// Follows implements [gateway.Handler].
func (in *Intake) Follows(ctx context.Context, thread ids.Thread) (bool, error) {
	r, err := in.newRequest(ctx, gateway.Origin{}, thread)
	return err == nil && r.followed(), err
}

// OnMessage implements [gateway.Handler].
func (in *Intake) OnMessage(ctx context.Context, m gateway.Message) (gateway.Reply, error) {
	if m.From.Bot && !in.Policy.Names(m.From.ID) {
		return "", nil
	}
	r, err := in.newRequest(ctx, m.Origin, m.Thread)
	if err != nil {
		return "", err
	}
	r.message, r.sent, r.latecomer = m.ID, m.At, !m.Opens
	for _, file := range m.Attachments {
		r.attachments = append(r.attachments, sessions.Attachment(file))
	}
	text := in.Scrubber.Replace(m.Text)
	call := r.parse(text)
	switch {
	case m.Direct || m.Mentioned:
	case !r.followed() || m.From.Bot || m.At.Before(r.record.Audience.Since):
		return "", nil
	case !r.addressed(call):
		return r.overhear(ctx, text)
	}
	return r.answer(ctx, r.obey(ctx, call))
}

// OnCommand implements [gateway.Handler].
func (in *Intake) OnCommand(ctx context.Context, c gateway.Command) (gateway.Reply, error) {
	r, err := in.newRequest(ctx, c.Origin, c.Thread)
	if err != nil {
		return "", err
	}
	r.message, r.sent, r.slash, r.latecomer = c.ID, c.At, true, c.Thread != "" && !c.Direct
	return r.answer(ctx, r.obey(ctx, r.parse(in.Scrubber.Replace(c.Text))))
}

func (in *Intake) newRequest(ctx context.Context, origin gateway.Origin, thread ids.Thread) (*request, error) {
	r := &request{Intake: in, Origin: origin, thread: thread}
	if thread == "" {
		return r, nil
	}
	var err error
	if r.record, err = in.Store.Get(ctx, thread); errors.Is(err, sessions.ErrNotFound) {
		err = nil
	}
	return r, err
}

func (r *request) followed() bool { return r.record != nil && r.record.Followed() }

// agent is that of the thread's repo, or of the one that it would get. It may be nil.
func (r *request) agent() *agents.Agent {
	if r.record != nil && r.record.Repo != "" {
		return r.Agents[r.record.Repo]
	}
	_, byDefault := r.Policy.ReposIn(r.Channel)
	return r.Agents[byDefault]
}

func (r *request) person() sessions.Person { return sessions.Person(r.From) }

// addressed reports whether a reply with no mention is for the bot. In any company
// a command with its "!" is, and so is "stop" while there is something to stop.
func (r *request) addressed(c call) bool {
	return r.record.Addresses(r.person()) || c.marked && (c.command != nil || c.forAgent) ||
		c.command != nil && c.command.Name == "stop" && r.record.Turn != nil
}

// overhear keeps a message as context. The first time that the thread's starter is
// passed over like this, they are told why.
func (r *request) overhear(ctx context.Context, text string) (gateway.Reply, error) {
	err := r.Store.Update(ctx, r.thread, func(t *sessions.Thread) error {
		t.Overhear(sessions.Quote{ID: r.message, From: r.person(), Text: text})
		return nil
	})
	if err != nil || r.From.ID != r.record.Audience.Starter {
		return r.answer(ctx, err)
	}
	if first, _ := r.Store.First(ctx, "crowded/"+string(r.thread), r.Store.Retention().Transcript); !first {
		return "", nil
	}
	return gateway.Reply(r.page("Others are writing here too, so mention me when a message is for me.")), nil
}

// update changes the thread, at most once for the request's message.
func (r *request) update(ctx context.Context, change func(*sessions.Thread) error) error {
	err := r.Store.Update(ctx, r.thread, func(t *sessions.Thread) error {
		t.Channel, t.Direct, t.Secluded = r.Channel, r.Direct, t.Secluded || r.Secluded
		if r.latecomer {
			t.ArriveLate()
		}
		if r.message != "" {
			t.Take(r.message)
		}
		return change(t)
	})
	if errors.Is(err, sessions.ErrFull) {
		return reply("Too much is waiting in this thread, so that was not taken. Send it again when the queue has moved, or write `stop` to empty it.")
	}
	return err
}

// answer turns what came of a request into the handler's results. However often a
// message is delivered, it is replied to once.
func (r *request) answer(ctx context.Context, outcome error) (gateway.Reply, error) {
	text, private := errors.AsType[reply](outcome)
	if errors.Is(outcome, sessions.ErrDuplicate) {
		return "", nil
	}
	if !private {
		return "", outcome
	}
	if r.message != "" {
		if first, err := r.Store.Dismiss(ctx, r.message); !first {
			return "", err
		}
	}
	return gateway.Reply(r.page(string(text))), nil
}

// page renders as much Markdown as fits one post.
func (r *request) page(text string) string {
	pages, _ := markdown.NewPager(r.Platform.Limits().Dialect).Pages(text, true, 1)
	if len(pages) == 0 {
		return ""
	}
	return pages[0].Text
}
