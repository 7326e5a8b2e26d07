package gateway

import (
	"time"

	"chatbot/internal/ids"
	"chatbot/internal/markdown"
)

// Limits is what the rest of the program needs to know about a platform.
type Limits struct {
	// Dialect renders Markdown for the platform and sizes its pages. A full page
	// leaves room for a post's heading and notes.
	Dialect markdown.Dialect
	// MaxPosts is how many posts one answer may fill before it goes on in a file.
	MaxPosts int
	// EditGap is the least time between two progress edits in one thread.
	EditGap time.Duration
	// Hold is how long an answer's first post waits for the first words to ride in it.
	Hold time.Duration
	// Streams is set for a [Streamer].
	Streams StreamLimits
	// Invitation is Markdown that tells people how to let the bot into a channel.
	Invitation string
	// Budgets lists what a call is charged to, narrowest first. The thread is
	// empty for the call that opens one.
	Budgets func(call Call, channel ids.Channel, thread ids.Thread) []Budget
}

// StreamLimits describes a platform's streams. One holds at least a page.
type StreamLimits struct {
	// Life is how long one may be kept live, and Max how many at once.
	Life time.Duration
	Max  int
}

// Call is a kind of write. [Poster.Open] counts as a CallCreate.
type Call int

// The writes of a [Poster], and of a [Streamer].
const (
	CallCreate Call = iota
	CallEdit
	CallDelete
	CallUpload
	CallStartStream
	CallAppendStream
	CallEndStream
)

// Budget is a rate limit that all threads and replicas share.
type Budget struct {
	Key   string        // starts with the platform's name
	Every time.Duration // one more call is earned this often
	Burst int           // the most calls that can be saved up
	// Reserve is the part of Burst that progress leaves to cards and final answers.
	Reserve int
}
