// Package budget holds people and channels to their daily caps on turns and cost.
package budget

import (
	"context"
	"fmt"
	"time"

	"chatbot/internal/ids"
	"chatbot/sessions"
)

// Caps is the most that each person, and each channel, may use in one UTC day.
// Zero means no cap.
type Caps struct {
	User, Channel sessions.Usage
}

// Balance is what one account has used of its cap today.
type Balance struct {
	// Holder is "You" or "This channel".
	Holder    string
	Used, Cap sessions.Usage
	account   sessions.Account
}

func (c Caps) balances(user ids.User, channel ids.Channel) []Balance {
	return []Balance{
		{Holder: "You", Cap: c.User, account: sessions.UserAccount(user)},
		{Holder: "This channel", Cap: c.Channel, account: sessions.ChannelAccount(channel)},
	}
}

// Balances reads the accounts that a person's turn in a channel is charged to.
func (c Caps) Balances(ctx context.Context, store *sessions.Store, user ids.User, channel ids.Channel) ([]Balance, error) {
	balances := c.balances(user, channel)
	for i, b := range balances {
		var err error
		if balances[i].Used, err = store.Usage(ctx, b.account); err != nil {
			return nil, fmt.Errorf("read usage: %w", err)
		}
	}
	return balances, nil
}

// Check returns a sentence that says which cap blocks a turn and until when, or "".
func (c Caps) Check(ctx context.Context, store *sessions.Store, user ids.User, channel ids.Channel) (string, error) {
	if c == (Caps{}) {
		return "", nil
	}
	balances, err := c.Balances(ctx, store, user, channel)
	for _, b := range balances {
		if b.Cap.Turns > 0 && b.Used.Turns >= b.Cap.Turns {
			return fmt.Sprintf("%s reached the daily cap on turns (%d). %s", b.Holder, b.Cap.Turns, Resets()), nil
		}
		if b.Cap.Cost > 0 && b.Used.Cost >= b.Cap.Cost {
			return fmt.Sprintf("%s reached the daily cap on cost (%.2f). %s", b.Holder, b.Cap.Cost.Float(), Resets()), nil
		}
	}
	return "", err
}

// Charge adds use to the thread's write, which fails with sessions.ErrOverLimit
// if turns that start together would pass a cap.
func (c Caps) Charge(t *sessions.Thread, user ids.User, use sessions.Usage) {
	for _, b := range c.balances(user, t.Channel) {
		t.Charge(b.account, use, b.Cap.Turns)
	}
}

// Resets says when today's use is forgotten.
func Resets() string {
	const day = 24 * time.Hour
	left := time.Until(time.Now().Truncate(day).Add(day))
	return fmt.Sprintf("It resets at 00:00 UTC, in %dh %02dm.", int(left.Hours()), int(left.Minutes())%60)
}
