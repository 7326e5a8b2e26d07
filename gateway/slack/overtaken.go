package slack

import (
	"context"
	"net/url"
	"time"

	"golang.org/x/time/rate"

	"chatbot/gateway"
)

// retryWindow outlasts Slack's last attempt to deliver an event.
const retryWindow = 7 * time.Minute

// roots is what keeps the search for overtaken mentions cheap.
type roots struct {
	// checked holds the threads whose first message is not for the bot.
	checked *gateway.Cache[place, bool]
	// reads leaves most of the 50 a minute to history, and to finding our own posts.
	reads *rate.Limiter
}

func newRoots() roots {
	return roots{gateway.NewCache[place, bool](cacheSize, retryWindow), rate.NewLimiter(rate.Every(4*time.Second), 5)}
}

// overtaken returns the job of a mention that starts a reply's thread and may still
// be on its way, or nil. Slack keeps no order, and retries minutes later, so a person
// can add to a question that we have yet to hear. Handling it twice does no harm.
func (r *reader) overtaken(ctx context.Context, reply *message) *job {
	at := place{reply.Channel, reply.ThreadTS}
	if checked, _ := r.roots.checked.Get(at); checked || reply.ParentUser != reply.User ||
		timeOf(reply.TS).Sub(timeOf(at.ts)) > retryWindow || !r.roots.reads.Allow() {
		return nil
	}
	got, err := read[page](ctx, r.web, "conversations.replies", url.Values{"channel": {at.channel}, "ts": {at.ts}, "limit": {"1"}})
	if err != nil || len(got.Messages) == 0 {
		r.log.WarnContext(ctx, "cannot tell whether a thread starts with a mention", "thread", at.thread(), "error", err)
		return nil
	}
	root := &got.Messages[0]
	root.Channel = at.channel
	j := r.messageJob(root)
	r.roots.checked.Put(at, j == nil)
	return j
}
