package intake

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"chatbot/gateway"
	"chatbot/internal/ids"
	"chatbot/internal/markdown"
	"chatbot/internal/view"
	"chatbot/sessions"
)

const (
	maxQuestion = 128 << 10
	maxTitle    = 100
	// openPatience leaves time to store the question within the platform's three seconds.
	openPatience = 1500 * time.Millisecond
)

const errNoRepoHere reply = "No repository can be used here. Ask in a channel that has one, or ask the operator."

func (r *request) ask(ctx context.Context, text string) error {
	return r.submit(ctx, "", sessions.Question{Text: text})
}

// submit queues a question. If repo is set, the thread is first turned to it.
func (r *request) submit(ctx context.Context, repo string, q sessions.Question) error {
	text := q.Text
	if usable, _ := r.Policy.ReposIn(r.Channel); len(usable) == 0 {
		return r.deny(ctx, "no repository", sessions.Event{}, errNoRepoHere)
	}
	if len(text) > maxQuestion {
		return reply("That is more than 128 KiB of text, so it was not taken. Send a shorter question.")
	}
	if text == "" && len(r.attachments) == 0 {
		// A bare mention under other people's words means "look at this".
		if unread := r.latecomer && !r.followed() || r.followed() && len(r.record.Audience.Context) > 0; !unread || r.slash {
			return r.help(ctx, "")
		}
		text = "(Please respond to the messages above.)"
	}
	heading := view.Name(r.person()) + " asked"
	echo := r.slash && r.thread != "" // nobody else can see a slash command
	root, err := r.open(ctx, heading, text, text)
	if err != nil {
		return err
	}
	q.ID, q.Message, q.Asker, q.Text = sessions.TurnID(sessions.NewID()), r.message, r.person(), text
	q.Attachments, q.Latecomer, q.Sent = r.attachments, r.latecomer, r.sent
	return r.update(ctx, func(t *sessions.Thread) error {
		if root != "" {
			t.Link(root)
		}
		if repo != "" {
			if err := turnTo(t, repo); err != nil {
				return err
			}
		}
		if echo {
			t.Notify(sessions.Notice{Line: heading, Text: text})
		}
		return r.enqueue(t, q)
	})
}

// enqueue adds a question to a thread that may be new.
func (r *request) enqueue(t *sessions.Thread, q sessions.Question) error {
	if over := t.Audience.BotRun - r.MaxBotTurns; q.Asker.Bot && over >= 0 {
		if t.Audience.BotRun++; over == 0 {
			t.Notify(sessions.Notice{Line: fmt.Sprintf("Bots have asked %s in a row here. I answer them again once a person has written.", view.Count(r.MaxBotTurns, "question"))})
		}
		t.Audit(sessions.Event{Kind: sessions.EventRefusal, User: q.Asker.ID, Name: q.Asker.Name, Detail: "too many turns by bots"})
		return nil
	}
	t.Title = cmp.Or(t.Title, view.Line(q.Text, maxTitle), "Attachment")
	r.findRepo(t)
	return t.Ask(q)
}

// findRepo gives a thread that has no repo its channel's, or else a menu.
func (r *request) findRepo(t *sessions.Thread) {
	usable, byDefault := r.Policy.ReposIn(r.Channel)
	if t.Repo = cmp.Or(t.Repo, byDefault); t.Repo == "" {
		t.OfferRepos(usable)
	}
}

// open gives a request that has no thread a new one, and returns the root that it posted.
func (r *request) open(ctx context.Context, heading, title, text string) (ids.Message, error) {
	if r.thread != "" {
		return "", nil
	}
	// Every replica may hear the command, and only one may post.
	if first, err := r.Store.First(ctx, "open/"+string(r.message), 0); !first {
		return "", cmp.Or(err, sessions.ErrDuplicate)
	}
	budgets := r.Platform.Limits().Budgets(gateway.CallCreate, r.Channel, "")
	patience, cancel := context.WithTimeout(ctx, openPatience)
	defer cancel()
	var root ids.Message
	err := r.Pacer.Spend(patience, budgets...)
	if err == nil {
		r.thread, root, err = r.Platform.Open(ctx, r.Channel, title, gateway.Post{Heading: heading, Body: r.page(text)})
	}
	if limit, ok := errors.AsType[*gateway.RateLimitError](err); ok {
		err = errors.Join(err, r.Pacer.Obey(ctx, limit, budgets))
	}
	if err == nil {
		return root, nil
	}
	if errors.Is(err, gateway.ErrNoThreads) {
		return "", reply("There can be no second thread here. `!new` starts afresh in this one.")
	}
	r.Log.Warn("cannot open a thread", "channel", r.Channel, "error", err)
	advice := "I could not start a thread here just now. Please try again."
	if errors.Is(err, gateway.ErrNotInvited) {
		advice = "I cannot post here. " + r.Platform.Limits().Invitation + " Then ask again."
	}
	if title == text { // a slash command's text is gone from the person's screen
		advice += " You wrote:\n\n" + markdown.Fence("", text)
	}
	return "", reply(advice)
}

// retry asks a turn's question again, in the name of whoever retries. With no turn
// given it is the last.
func (r *request) retry(ctx context.Context, turn string) error {
	past, err := r.Store.Exchange(ctx, r.thread, sessions.TurnID(turn))
	if errors.Is(err, sessions.ErrNotFound) {
		return reply("There is no earlier question to ask again: none has been answered here, or it is no longer kept.")
	}
	if err != nil {
		return err
	}
	q := past.Question
	q.ID, q.Asker, q.Sent = sessions.TurnID(sessions.NewID()), r.person(), r.sent
	err = r.update(ctx, func(t *sessions.Thread) error {
		t.Once("retry/"+string(past.Question.ID), r.Store.Retention().Transcript)
		t.Notify(sessions.Notice{Line: fmt.Sprintf("🔁 %s asked again: %s", view.Name(q.Asker), view.Line(q.Text, maxTitle))})
		return r.enqueue(t, q)
	})
	if errors.Is(err, sessions.ErrDuplicate) {
		return reply("That question has been retried already.")
	}
	return err
}
