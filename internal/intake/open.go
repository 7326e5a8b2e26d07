package intake

import (
	"cmp"
	"context"
	"errors"
	"time"

	"chatbot/gateway"
	"chatbot/internal/ids"
	"chatbot/internal/markdown"
	"chatbot/sessions"
)

// openPatience leaves time to store the question within the platform's three seconds.
const openPatience = 1500 * time.Millisecond

// open gives a request that has no thread a new one, and returns the root that it posted.
func (r *request) open(ctx context.Context, heading, title, text string) (ids.Message, error) {
	if r.thread != "" {
		return "", nil
	}
	// Every replica may hear the command, and only one may post.
	if first, err := r.Store.First(ctx, "open/"+string(r.message), 0); !first {
		return "", cmp.Or(err, sessions.ErrDuplicate)
	}
	root, err := r.postRoot(ctx, title, gateway.Post{Heading: heading, Body: r.page(text)})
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

// postRoot waits for the channel's budget, and out a 429, for as long as it may.
func (r *request) postRoot(ctx context.Context, title string, post gateway.Post) (root ids.Message, err error) {
	budgets := r.Platform.Limits().Budgets(gateway.CallCreate, r.Channel, "")
	patience, cancel := context.WithTimeout(ctx, openPatience)
	defer cancel()
	for {
		if err := r.Pacer.Spend(patience, budgets...); err != nil {
			return "", err
		}
		r.thread, root, err = r.Platform.Open(ctx, r.Channel, title, post)
		if limit, ok := errors.AsType[*gateway.RateLimitError](err); !ok || r.Pacer.Obey(ctx, limit, budgets) != nil {
			return root, err
		}
	}
}
