// Package simtest is what the platforms' wire-level simulators have in common: a
// closed network that serves them under their real host names, and a way for one
// test to act as people on any of them.
package simtest

import (
	"time"

	"chatbot/internal/ids"
)

// Chat is a simulated platform as its people use it. Ids are the ones that the
// adapter reports. Actions return once the event is raised, not once it is handled.
type Chat interface {
	// Env holds the tokens with which the gateway signs in, as NAME=value.
	Env() []string
	AddUser(name string) ids.User
	AddBot(name string) ids.User
	// AddChannel makes a channel that the bot is a member of.
	AddChannel(name string) ids.Channel

	// Mention writes "@bot text" in a channel. Thread is where the answer belongs.
	Mention(from ids.User, in ids.Channel, text string) Sent
	// StartThread writes text, with no mention, as the first message of a thread.
	StartThread(from ids.User, in ids.Channel, text string) Sent
	// Reply writes in a thread with no mention, and ReplyMention with one.
	Reply(from ids.User, in ids.Thread, text string) Sent
	ReplyMention(from ids.User, in ids.Thread, text string) Sent
	DM(from ids.User, text string) Sent
	// Slash uses "/anvil text" in a channel. The first word may be a command.
	Slash(from ids.User, in ids.Channel, text string)
	// React adds an emoji, given as the character.
	React(from ids.User, on ids.Message, emoji string)
	// Click presses a button as it was seen, even if it has gone since.
	Click(from ids.User, button Button)
	// Pick chooses from a menu, by the choice's label.
	Pick(from ids.User, menu Menu, label string)
	// Submit fills in the form that is open for a person, with a text or the
	// labels of choices for each field, and closes it.
	Submit(from ids.User, values ...[]string)
	// Share writes "@bot text" in a channel, with files attached.
	Share(from ids.User, in ids.Channel, text string, files ...File) Sent
	// Redeliver sends every event of a message once more.
	Redeliver(id ids.Message)

	// Connected reports whether a gateway is listening for events.
	Connected() bool
	// Threads lists a channel's threads that the bot has posted in, oldest first.
	Threads(in ids.Channel) []ids.Thread
	// Posts lists what the bot has in a thread now, oldest first.
	Posts(in ids.Thread) []Post
	// Form lists the labels of the fields of the form that is open for a person.
	Form(of ids.User) []string
	// Private lists the bot's replies that were meant for this person alone.
	Private(to ids.User) []string
	// Pings lists whom the bot's writes have notified: a user id, or "everyone",
	// "here" or a group id.
	Pings() []string
	// Calls lists the gateway's HTTP requests, oldest first.
	Calls() []Call
	// Sightings lists each text that a message of the bot's has come to show, oldest first.
	Sightings() []Sighting
	// Violations lists what a correct client never does: a malformed or oversized
	// request, a link left to unfurl, a retry before its wait ended, a late ack.
	Violations() []string
	// Changed is closed at the next change of anything above.
	Changed() <-chan struct{}
}

// Sent is a message that a person wrote.
type Sent struct {
	ID     ids.Message
	Thread ids.Thread
}

// Post is a message of the bot's as a reader sees it.
type Post struct {
	ID ids.Message
	// Body is the Markdown that the platform was given, less the quiet lines.
	Body string
	// Notes are the quiet lines above and below the body, as they read on screen.
	Notes   []string
	Menus   []Menu
	Buttons []Button
	// FileName and File are set when the post shares a file.
	FileName, File string
	Edits          int
}

// Button is a button on a post.
type Button struct {
	Post  ids.Message
	Label string
	// Wire is whatever the simulator needs in order to press it.
	Wire string
}

// Menu is a menu on a post.
type Menu struct {
	Post    ids.Message
	Label   string
	Choices []string // their labels
	// Wire is whatever the simulator needs in order to pick from it.
	Wire string
}

// File is something that a person attaches.
type File struct {
	Name, MIME, Content string
}

// Call is one request of the gateway's.
type Call struct {
	// Kind is "create", "edit", "delete" or "upload", or else the platform's own
	// name for the request.
	Kind   string
	Status int
	At     time.Time
}

// Sighting is the text of a message, from the moment that people could see it.
type Sighting struct {
	Text string
	At   time.Time
}
