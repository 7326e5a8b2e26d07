package gateway

import (
	"context"
	"time"

	"chatbot/internal/ids"
)

// Handler receives a platform's events. An adapter passes the events of one
// thread in the order it got them, and holds no thread up for another: see [Lanes].
// It may pass an event any number of times, and never passes the bot's own.
//
// A nil error means that the event is stored or needs no storing: only then may
// the adapter acknowledge it. After an error it lets the platform redeliver the
// event or, where the platform will not, tells the person to try again.
type Handler interface {
	// Follows reports whether the bot takes part in a thread, so that an adapter
	// spends no look-ups on other people's conversations.
	Follows(ctx context.Context, thread ids.Thread) (bool, error)

	OnMessage(ctx context.Context, m Message) (Reply, error)
	OnCommand(ctx context.Context, c Command) (Reply, error)
	OnClick(ctx context.Context, c Click) (Reply, error)
	OnStop(ctx context.Context, s StopReaction) (Reply, error)
	// OnFormClick takes the place of OnClick for a button that opens a form. It
	// changes nothing, and returns the form to show that person or else a reply.
	OnFormClick(ctx context.Context, c Click) (*Form, Reply, error)
	OnSubmit(ctx context.Context, s Submission) (Reply, error)
}

// Reply is one page, rendered in the platform's dialect, for the eyes of the
// event's author: the adapter shows it as privately as the platform allows.
// The empty Reply shows nothing.
type Reply string

// Person is the author of an event.
type Person struct {
	ID   ids.User
	Name string // as colleagues see it; chosen by the person, so never trusted
	Bot  bool
}

// Origin says who caused an event, and where.
type Origin struct {
	From Person
	// Channel holds the thread: for a Discord thread it is the parent channel.
	Channel ids.Channel
	// Direct marks a one-to-one conversation with the bot.
	Direct bool
	// Secluded marks a thread that not everyone in its channel can read.
	Secluded bool
}

// Message is something that a person or another bot wrote. Adapters pass those
// that mention the bot, those in a DM, and those in a thread that it follows.
type Message struct {
	Origin
	ID ids.Message
	// Thread is where the answer belongs. For a mention outside any thread it is
	// the thread that the first post will bring into being.
	Thread ids.Thread
	// Opens is set when the thread has nothing before this message worth reading:
	// it is the thread's first, or a plain DM.
	Opens     bool
	Mentioned bool
	// Text is Markdown as the person meant it: entities decoded, links whole,
	// mentions as @name. A leading or trailing mention of the bot is removed.
	Text        string
	Attachments []Attachment
	At          time.Time // by the platform's clock
}

// Attachment is a file that came with a message.
type Attachment struct {
	Name string // as the sender chose it, so never trusted
	MIME string // may be empty
	Size int64  // 0 if unknown
	// Ref is all that the adapter needs in order to download it. It is stored.
	Ref string
}

// Command is a use of the slash command.
type Command struct {
	Origin
	// ID is the same for every delivery of this use.
	ID ids.Message
	// Thread is set when the command was typed in a thread or a DM.
	Thread ids.Thread
	// Text is all that follows the slash command, decoded like a message's.
	Text string
	At   time.Time // by the platform's clock; zero where it does not say
}

// CommandSpec describes a command, for platforms that register them.
type CommandSpec struct {
	Name    string
	Summary string
	// Argument names the text that follows the command, or is "" if none may.
	Argument string
	Optional bool // the argument may be left out
}

// Click is a press of one of our buttons, or a pick from one of our menus, by
// anyone who can see it.
type Click struct {
	Origin
	Thread ids.Thread
	Action Action
	Value  string // of the choice, for a menu
}

// StopReaction is 🛑 or ⏹ added to any message. Other emoji are not passed.
type StopReaction struct {
	Origin
	// ID is the same for every delivery of this reaction.
	ID string
	On ids.Message
	// Starts is the thread that has On as its first message, if there can be one.
	Starts ids.Thread
	// At is by the platform's clock. Where the platform does not say, it is zero,
	// and the same ID counts as a new reaction after a few seconds.
	At time.Time
}

// Quote is an earlier message of a thread, with Text decoded like a message's.
type Quote struct {
	From Person
	Text string
}
