package intake

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"chatbot/internal/view"
	"chatbot/sessions"
)

const (
	maxQuestion = 128 << 10
	maxTitle    = 100
	botWindow   = 10 * time.Minute
	// retryWindow covers a double click, however quickly the first retry fails.
	retryWindow = 2 * time.Second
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
	if ok, err := r.botMayOpen(ctx); !ok {
		return err
	}
	heading := view.Name(r.person()) + " asked"
	echo := r.slash && r.thread != "" // nobody else can see a slash command
	root, err := r.open(ctx, heading, text, text)
	if err != nil {
		return err
	}
	q.ID, q.Message, q.Asker, q.Text = sessions.TurnID(sessions.NewID()), r.message, r.person(), text
	q.Attachments, q.Sent = r.attachments, r.askedAt()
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

// askedAt is the platform's time or, where it gives none, one that is surely not
// later, so that no stop which follows can miss the question.
func (r *request) askedAt() time.Time {
	const skew = 30 * time.Second
	if r.sent.IsZero() {
		return time.Now().Add(-skew).UTC()
	}
	return r.sent
}

// botMayOpen ends a loop in which a bot answers each post of ours with a new thread.
func (r *request) botMayOpen(ctx context.Context) (bool, error) {
	if !r.From.Bot || r.record != nil {
		return true, nil
	}
	for n := range r.MaxBotTurns {
		if free, err := r.Store.First(ctx, fmt.Sprint("bot/", r.From.ID, "/", r.Channel, "/", n), botWindow); free || err != nil {
			return free, err
		}
	}
	return false, r.refuse(ctx, "too many threads by a bot", sessions.Event{})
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
	q.ID, q.RetryOf, q.Asker, q.Sent = sessions.TurnID(sessions.NewID()), q.ID, r.person(), r.askedAt()
	err = r.update(ctx, func(t *sessions.Thread) error {
		if t.Once("retry/"+string(q.RetryOf), retryWindow); t.Retrying(q.RetryOf) {
			return sessions.ErrDuplicate
		}
		t.Notify(sessions.Notice{Line: fmt.Sprintf("🔁 %s asked again: %s", view.Name(q.Asker), view.Line(q.Text, maxTitle))})
		return r.enqueue(t, q)
	})
	if errors.Is(err, sessions.ErrDuplicate) {
		return reply("That question has been retried already.")
	}
	return err
}
