// Package gateway is the contract between a chat platform and the rest of the
// program: events come in, posts go out, and limits are plain data.
//
// An adapter translates and nothing more. It does not decide who may ask, parse
// commands, pace or retry posts, or drop repeated events.
package gateway

import (
	"context"
	"time"

	"chatbot/internal/ids"
)

// Platform is one connected chat service. Its methods are safe for concurrent
// use, work whether or not Run is running, and return when ctx ends.
type Platform interface {
	Name() ids.Platform
	Limits() Limits

	// Run delivers events to h until ctx ends, and reconnects by itself. It
	// returns once every call to h has: nil after ctx ended, or an error that no
	// retry can cure, worded for the operator.
	Run(ctx context.Context, h Handler) error
	// Offline is how long Run has been unable to hear events: 0 while it can, and
	// [Never] until it first has.
	Offline() time.Duration

	Poster
	Directory
}

// Poster writes to a platform. Each call is one attempt: it neither sleeps nor
// retries. See [RateLimitError] for the ways in which it fails.
type Poster interface {
	// Open starts a thread in a channel or a DM, with root as its first message.
	// Where there can be none it fails with ErrNoThreads, and posts nothing.
	Open(ctx context.Context, in ids.Channel, title string, root Post) (ids.Thread, ids.Message, error)
	Create(ctx context.Context, to Destination, post Post) (ids.Message, error)
	// Upload shares a file in the thread.
	Upload(ctx context.Context, to Destination, file File) error
	// Edit replaces all that a post shows, its buttons included.
	Edit(ctx context.Context, id ids.Message, post Post) error
	Delete(ctx context.Context, id ids.Message) error
	// Rename gives a thread a better title, if it has one and the bot chose it.
	// Otherwise it does nothing.
	Rename(ctx context.Context, thread ids.Thread, title string) error
}

// Streamer is a [Platform] with a second way to show a growing text: a stream is a
// post that is appended to, on budgets of its own. It has no notes or buttons, and
// must not be edited or deleted, until it has ended. Then it is a post like any other.
// It may end by itself at any time.
type Streamer interface {
	// MayStream reports whether it is worth trying to start a stream for this reader.
	MayStream(ctx context.Context, thread ids.Thread, reader ids.User) bool
	// StartStream posts the start of a page.
	StartStream(ctx context.Context, thread ids.Thread, reader ids.User, text string) (ids.Message, error)
	// FindStream returns the stream that a StartStream of unknown effect made, or "".
	// Since is a time before that, by the platform's clock.
	FindStream(ctx context.Context, thread ids.Thread, since time.Time) (ids.Message, error)
	// AppendStream adds text for good. A call of unknown effect cannot be repeated.
	AppendStream(ctx context.Context, id ids.Message, text string) error
	// EndStream appends rest's body, and puts its notes and buttons below.
	EndStream(ctx context.Context, id ids.Message, rest Post) error
}

// Directory reads from a platform.
type Directory interface {
	// History returns the last limit messages of a thread that were written
	// before the given one, oldest first. Bots' messages count, ours too.
	History(ctx context.Context, thread ids.Thread, before ids.Message, limit int) ([]Quote, error)
	// Download returns a file that came with a message, up to a day ago or more. It
	// fails with ErrTooLarge past limit bytes. It sends the bot's token to the
	// platform's own file hosts alone, and never takes a sign-in page for the file.
	// Only ctx limits its time.
	Download(ctx context.Context, file Attachment, limit int64) ([]byte, error)
	// Standing looks up what access rules need to know. It may answer from a cache
	// a few minutes old, and never guesses: a failed look-up is an error.
	Standing(ctx context.Context, of Origin) (Standing, error)
	// Link is the address at which a person opens the thread, or "".
	Link(thread ids.Thread) string
}

// Standing is how a person, and the channel they wrote in, relate to the
// organisation that installed the bot.
type Standing struct {
	Guest    bool
	External bool // belongs to another organisation
	// SharedChannel is set when another organisation can read the channel.
	SharedChannel bool
	// Groups holds at least those of the person's groups that the operator listed.
	Groups []ids.Group
}

// IDKind is the set of things that an id, as an operator typed it, may name.
type IDKind int

// The kinds of id.
const (
	UserID IDKind = 1 << iota
	ChannelID
	GroupID
)

// Ledger is the memory that an adapter shares with other replicas and with its
// own next start.
type Ledger interface {
	// Recall returns what Remember stored, or "" once it has expired.
	Recall(ctx context.Context, key string) (string, error)
	Remember(ctx context.Context, key, value string, ttl time.Duration) error
	// Spend blocks until it has taken one call from each of the budgets.
	Spend(ctx context.Context, budgets ...Budget) error
}
