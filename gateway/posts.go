package gateway

import (
	"errors"
	"fmt"
	"time"

	"chatbot/internal/ids"
)

// Post is all that one message shows, from top to bottom. Nothing in it unfurls,
// and nobody is notified but those in Ping and PingGroups.
//
// Heading, Notes and labels are plain text that may hold anything; the adapter
// escapes them, and shortens them where the platform has no room. It shows the
// heading and notes in a style that no Body can produce, which is what tells the
// gateway's voice from the agent's.
type Post struct {
	Ping       []ids.User
	PingGroups []ids.Group
	Heading    string
	// Body is one page, already rendered in the platform's dialect. It may be empty.
	Body string
	// Notes are quiet lines. The last matters most, and is the last to be cut.
	Notes []string
	// Menus come before Buttons. Each takes the room of five of those.
	Menus   []Menu
	Buttons []Button // at most MaxButtons
	// Growing marks a post whose Body may still change.
	Growing bool
	// Passing marks a sign of waiting, which will be taken down.
	Passing bool
	// Streamed marks an edit of a post that may have begun as a stream.
	Streamed bool
}

// The most that every platform shows on one post, and in one menu.
const (
	MaxButtons = 25
	MaxMenus   = 5
	MaxChoices = 25
)

// Action comes back in the [Click] of its button. It is ASCII, at most 90 bytes
// long, and unique within a post.
type Action string

// Button is a control under a post.
type Button struct {
	Label  string
	Action Action
	Style  Style
	// OpensForm sends its clicks to [Handler.OnFormClick].
	OpensForm bool
	Need      Need
}

// Need says how much hangs on a button, for a platform that must choose what to ask.
type Need int

// The needs of a button.
const (
	// Optional may go unpressed, as Stop and Retry do.
	Optional Need = iota
	// Offered answers a card that nothing waits for.
	Offered
	// Awaited answers a card that holds up its thread.
	Awaited
)

// Menu is a list from which one choice is picked.
type Menu struct {
	// Label says what it is for, and its present value if it has one. It shows
	// until someone picks, and again after the next edit of the post.
	Label   string
	Action  Action
	Choices []Choice // from 1 to MaxChoices
}

// Choice is an item of a menu or of a form's field.
type Choice struct {
	Label string
	// Value is ASCII, from 1 to 75 bytes long, and unique in its list.
	Value string
}

// Style hints at what a button does.
type Style int

// The styles of a button.
const (
	Neutral Style = iota
	Primary
	Danger
)

// File is something to share. Its name is unique within its thread, and its
// content is any bytes, at least one.
type File struct {
	Name    string
	Content string
}

// Destination says where a new post or file goes, and makes it appear once.
type Destination struct {
	Thread ids.Thread
	// Title names the thread if this post brings it into being. It is plain text
	// of any length.
	Title string
	// Nonce is unique to this post: at most 25 letters, digits and hyphens.
	Nonce string
	// Again says that an attempt with this nonce may have succeeded. If so, the
	// adapter returns that message, whatever it shows, and makes no other.
	Again bool
}

// Failures after which it is certain that nothing was written. Adapters wrap them.
var (
	// ErrNotInvited means that the bot is not a member of the channel, or lacks
	// the permission to write there.
	ErrNotInvited = errors.New("the bot may not post in this channel")
	// ErrThreadGone means that the thread is deleted, locked or archived for good.
	ErrThreadGone = errors.New("the thread takes no more posts")
	// ErrPostGone means that a post is deleted or can no longer be changed.
	ErrPostGone = errors.New("the post can no longer be changed")
	// ErrNoThreads means that the place cannot hold another thread.
	ErrNoThreads = errors.New("there are no threads here")
	// ErrStreamEnded means that a stream is no longer live.
	ErrStreamEnded = errors.New("the stream has ended")
	// ErrNoStreams means that the platform does not stream here.
	ErrNoStreams = errors.New("there are no streams here")
	// ErrRefused means that the platform will never take this content.
	ErrRefused = errors.New("the platform refused the content")
)

// ErrTooLarge says that a file is over the limit given to [Directory.Download].
var ErrTooLarge = errors.New("the file is too large")

// RateLimitError says that nothing was written, and how long to wait. After any
// error other than this and the sentinels above, the write may have happened.
type RateLimitError struct {
	RetryAfter time.Duration
	// Global is set when the wait covers all the budgets of the call, and not
	// only its first.
	Global bool
	// Foreseen is set when the adapter held the call back, and the platform never saw it.
	Foreseen bool
}

func (e *RateLimitError) Error() string {
	return fmt.Sprintf("rate limited for %s", e.RetryAfter)
}
