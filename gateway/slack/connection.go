package slack

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	slackapi "github.com/slack-go/slack"
)

// patience is how long each kind of trouble may go on before Run acts.
type patience struct {
	// silence is how long a socket may go without a ping. slack-go looks only that
	// often, so it may take twice as long to notice.
	silence time.Duration
	// backoff is the longest pause between attempts to connect. slack-go's own
	// grows to 5 minutes, in which all of an event's retries can pass.
	backoff time.Duration
	// token is the time between checks of the bot token. Once that is revoked no
	// events come, so no other call would find out.
	token time.Duration
}

var defaultPatience = patience{silence: 30 * time.Second, backoff: 30 * time.Second, token: time.Minute}

// connect keeps a socket open until ctx ends, or slack-go gives up.
func (l *listener) connect(ctx context.Context) error {
	for {
		round, startOver := context.WithCancel(ctx)
		l.startOver.Store(&startOver)
		err := l.socket.RunContext(round)
		again := round.Err() != nil && ctx.Err() == nil
		startOver()
		if !again {
			return cmp.Or(appToken.blame(err), fmt.Errorf("slack: the socket cannot be opened: %w", err))
		}
	}
}

// failedToConnect returns an error only if another attempt is futile.
func (l *listener) failedToConnect(ctx context.Context, failed *slackapi.ConnectionErrorEvent) error {
	if fault := appToken.blame(failed.ErrorObj); fault != nil {
		return fault
	}
	l.log.WarnContext(ctx, "cannot connect to Slack, and will keep trying", "error", failed.ErrorObj)
	if _, limited := errors.AsType[*slackapi.RateLimitedError](failed.ErrorObj); !limited && failed.Backoff > l.patience.backoff {
		(*l.startOver.Load())()
	}
	return nil
}

// watchToken returns once ctx has ended or the bot token is dead. Another call's
// failure only brings a check forward: it may be that call's own, or pass.
func (p *Platform) watchToken(ctx context.Context) error {
	for {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-p.web.refusedToken:
		case <-time.After(p.patience.token):
		}
		_, err := p.api.AuthTestContext(ctx)
		if fault := botToken.blame(err); fault != nil {
			return fault
		}
	}
}
