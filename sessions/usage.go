package sessions

import (
	"cmp"
	"context"
	"math"
	"strconv"
	"time"

	"chatbot/internal/ids"
)

// usageTTL keeps a day's totals until that day is over everywhere.
const usageTTL = 48 * time.Hour

// Micros is an amount of money in millionths, so that sums are exact.
type Micros int64

// ToMicros converts an amount as agents report it.
func ToMicros(amount float64) Micros { return Micros(math.Round(amount * 1e6)) }

// Float is the amount in whole units.
func (m Micros) Float() float64 { return float64(m) / 1e6 }

// Account is a person or a channel whose use is counted.
type Account string

// UserAccount counts what a person asks, anywhere.
func UserAccount(id ids.User) Account { return Account("user/" + id) }

// ChannelAccount counts what anyone asks in a channel.
func ChannelAccount(id ids.Channel) Account { return Account("channel/" + id) }

// Usage is what an account has used in one UTC day.
type Usage struct {
	Turns int64
	Cost  Micros
}

// Charge adds to an account's use today. With maxTurns above 0, the write fails
// with ErrOverLimit rather than pass it.
func (t *Thread) Charge(to Account, use Usage, maxTurns int64) {
	if use.Turns > 0 {
		t.with.counts = append(t.with.counts, Count{Key: usageKey(t.Updated, to, "turns"), Add: use.Turns, Max: maxTurns, TTL: usageTTL})
	}
	if use.Cost > 0 {
		t.with.counts = append(t.with.counts, Count{Key: usageKey(t.Updated, to, "cost"), Add: int64(use.Cost), TTL: usageTTL})
	}
}

// Usage returns what an account has used today.
func (s *Store) Usage(ctx context.Context, of Account) (Usage, error) {
	total := func(measure string) (int64, error) {
		text, err := s.backend.Get(ctx, usageKey(time.Now(), of, measure))
		if err != nil {
			return 0, err
		}
		return strconv.ParseInt(cmp.Or(text, "0"), 10, 64)
	}
	turns, err := total("turns")
	if err != nil {
		return Usage{}, err
	}
	cost, err := total("cost")
	return Usage{Turns: turns, Cost: Micros(cost)}, err
}
