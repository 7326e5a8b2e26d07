// Package terminal is the platform behind `chatbot chat`: one conversation with
// the person who started the program.
//
// Posts go to a board (board.go), which prints what is final (layout.go), has the
// screen (screen.go) redraw the rest, and knows what can be answered (cards.go).
// Input comes from a line editor (editor.go) or as plain lines (input.go). Each line
// (chat.go) answers a card, fills a form (form.go), stops (stop.go) or is sent on
// (events.go). The left margin is the gateway's alone: whatever an agent wrote is
// indented (text.go).
package terminal

import (
	"context"
	"crypto/rand"
	"errors"
	"io"
	"os"
	"time"

	"chatbot/gateway"
	"chatbot/internal/ids"
	"chatbot/internal/markdown"
)

// Operator is the author of every event.
const Operator ids.User = "terminal:operator"

const editGap = 30 * time.Millisecond

// Config says where the conversation takes place.
type Config struct {
	// In and Out are a terminal only if they are an *os.File. While Run draws on
	// one, nothing else may write to it.
	In  io.Reader
	Out io.Writer
	// Interrupts count as Ctrl-C.
	Interrupts <-chan os.Signal
	// Name is the operator's.
	Name string
	// Busy reports whether the thread has a turn running or queued, or posts not
	// yet made. That includes the work of an event as soon as its handler returns.
	Busy func(ctx context.Context, thread ids.Thread) (bool, error)
}

// Platform is a terminal, or a pair of pipes.
type Platform struct {
	cfg    Config
	thread ids.Thread
	board  *board
}

var _ gateway.Platform = (*Platform)(nil)

// New returns a platform with a thread of its own.
func New(cfg Config) *Platform {
	return &Platform{cfg: cfg, thread: ids.Thread(newID()), board: newBoard(cfg.Out)}
}

func newID() string { return "terminal:" + rand.Text()[:12] }

// Name is "terminal".
func (*Platform) Name() ids.Platform { return "terminal" }

// Limits has every answer in one post, and nothing rationed.
func (*Platform) Limits() gateway.Limits {
	return gateway.Limits{
		Dialect:  markdown.Plain,
		MaxPosts: 1,
		EditGap:  editGap,
		Budgets:  func(gateway.Call, ids.Channel, ids.Thread) []gateway.Budget { return nil },
	}
}

// Open fails, since there is one conversation.
func (*Platform) Open(context.Context, ids.Channel, string, gateway.Post) (ids.Thread, ids.Message, error) {
	return "", "", gateway.ErrNoThreads
}

// Create shows a post. The threads of earlier runs are gone: a card of theirs
// must not be answered here.
func (p *Platform) Create(_ context.Context, to gateway.Destination, post gateway.Post) (ids.Message, error) {
	if to.Thread != p.thread {
		return "", gateway.ErrThreadGone
	}
	id := ids.Message("terminal:" + to.Nonce)
	return id, p.board.create(id, post)
}

// Upload prints a file, or saves it.
func (p *Platform) Upload(_ context.Context, to gateway.Destination, file gateway.File) error {
	if to.Thread != p.thread {
		return gateway.ErrThreadGone
	}
	_, onTerminal := terminalOf(p.cfg.Out)
	return p.board.print(fileLines(file, onTerminal)...)
}

// Edit shows what is new in a post. What is in the scroll-back stays there.
func (p *Platform) Edit(_ context.Context, id ids.Message, post gateway.Post) error {
	return p.board.edit(id, post)
}

// Delete removes as much of a post as is not yet in the scroll-back.
func (p *Platform) Delete(_ context.Context, id ids.Message) error {
	return p.board.edit(id, gateway.Post{})
}

// Rename does nothing, since the thread has no title.
func (*Platform) Rename(context.Context, ids.Thread, string) error { return nil }

// Download fails, since no message from here has an attachment.
func (*Platform) Download(context.Context, gateway.Attachment, int64) ([]byte, error) {
	return nil, errors.New("a terminal has no attachments")
}

// History is empty, since nobody else writes here.
func (*Platform) History(context.Context, ids.Thread, ids.Message, int) ([]gateway.Quote, error) {
	return nil, nil
}

// Standing is that of a full member.
func (*Platform) Standing(context.Context, gateway.Origin) (gateway.Standing, error) {
	return gateway.Standing{}, nil
}

// Offline is 0: a terminal has no socket.
func (*Platform) Offline() time.Duration { return 0 }

// Link is empty.
func (*Platform) Link(ids.Thread) string { return "" }
