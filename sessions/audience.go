package sessions

import (
	"slices"
	"time"

	"chatbot/internal/ids"
)

// maxContext bounds, in bytes, what is kept of people's talk between two turns.
const maxContext = 32 << 10

// Audience is who takes part in a thread, and so what counts as said to the bot.
type Audience struct {
	// Starter asked first. It is empty while the bot does not follow the thread.
	Starter ids.User `json:"starter,omitempty"`
	// Since is when they did, by the platform's clock. Earlier replies were not
	// written for the bot, however late they are delivered.
	Since time.Time `json:"since,omitzero"`
	// Unread is set until a turn has had the messages from before that.
	Unread bool `json:"unread,omitempty"`
	// Crowded is set once a second person has written.
	Crowded bool `json:"crowded,omitempty"`
	// Context is what people have said to each other since the last question.
	Context []Quote `json:"context,omitempty"`
	// BotRun counts other bots' questions since a person last wrote.
	BotRun int `json:"bot_run,omitempty"`
	// Askers already have the thread in their list.
	Askers []ids.User `json:"askers,omitempty"`
}

// Quote is a message that was not for the bot.
type Quote struct {
	ID   ids.Message `json:"id,omitempty"`
	From Person      `json:"from"`
	Text string      `json:"text"`
}

// Followed reports whether the bot reads the thread's replies.
func (t *Thread) Followed() bool { return t.Audience.Starter != "" }

// Addresses reports whether a reply of this person's is for the bot even without
// a mention.
func (t *Thread) Addresses(from Person) bool {
	return !from.Bot && !t.Audience.Crowded && t.Audience.Starter == from.ID
}

// Overhear keeps what people said to each other as context for the next question.
func (t *Thread) Overhear(q Quote) {
	// Not the message's own key: an edit may yet make a question of it.
	t.Once("quote/"+string(q.ID), 0)
	t.with.absent = append(t.with.absent, messageKey(q.ID))
	t.Heard(q.From)
	t.Audience.Context = Latest(append(t.Audience.Context, q))
}

// Heard notes that someone has written in the thread.
func (t *Thread) Heard(from Person) {
	if from.Bot {
		return
	}
	t.Audience.BotRun = 0
	t.Audience.Crowded = t.Audience.Crowded || t.Followed() && from.ID != t.Audience.Starter
}

// ArriveLate notes that a thread which the bot does not follow yet has earlier messages.
func (t *Thread) ArriveLate() {
	t.Audience.Unread = t.Audience.Unread || !t.Followed() && !t.Forgotten
}

// Join makes the bot follow the thread, and lists it among the asker's.
func (t *Thread) Join(asker Person, sent time.Time) {
	if !t.Followed() {
		t.Audience.Starter, t.Audience.Since = asker.ID, sent
	}
	t.Heard(asker)
	if !slices.Contains(t.Audience.Askers, asker.ID) {
		t.Audience.Askers = append(t.Audience.Askers, asker.ID)
		t.with.joined = append(t.with.joined, asker.ID)
	}
}

// Latest returns the newest quotes that fit the bound on context, and always the last.
func Latest(quotes []Quote) []Quote {
	const overhead = 100 // so that many empty messages are bounded too
	size := 0
	for i, q := range slices.Backward(quotes) {
		if size += len(q.Text) + overhead; size > maxContext && i < len(quotes)-1 {
			return quotes[i+1:]
		}
	}
	return quotes
}
