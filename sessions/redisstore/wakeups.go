package redisstore

import (
	"context"
	"os"
	"time"

	"github.com/redis/go-redis/v9"

	"chatbot/internal/ids"
)

// Wakeups implements [sessions.Backend]. It outlasts any failure of the server's.
func (b *Backend) Wakeups(ctx context.Context, wake func(ids.Thread)) error {
	for {
		b.listen(ctx, wake)
		select {
		case <-time.After(silence / 4):
		case <-ctx.Done():
			return nil
		}
	}
}

// listen returns when its connection breaks, or leaves a ping unanswered.
func (b *Backend) listen(ctx context.Context, wake func(ids.Thread)) {
	subscription := b.link.client().Subscribe(ctx, wakeChannel)
	defer subscription.Close()
	defer context.AfterFunc(ctx, func() { _ = subscription.Close() })()
	for pinged := false; ; {
		heard, err := subscription.ReceiveTimeout(ctx, silence)
		if err != nil && (pinged || !os.IsTimeout(err) || subscription.Ping(ctx) != nil) {
			return
		}
		pinged = err != nil
		if m, ok := heard.(*redis.Message); ok && m.Payload != "" {
			wake(ids.Thread(m.Payload))
		}
	}
}
