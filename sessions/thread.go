package sessions

import (
	"crypto/rand"
	"maps"
	"slices"
	"strings"
	"time"

	"chatbot/internal/ids"
)

// Format is the version of what this program stores.
const Format = 1

// Thread is the record of one conversation.
type Thread struct {
	Format  int         `json:"format"`
	ID      ids.Thread  `json:"id"`
	Channel ids.Channel `json:"channel"`
	Direct  bool        `json:"direct,omitempty"`
	// Secluded is set if not everyone in the channel can read it.
	Secluded bool   `json:"secluded,omitempty"`
	Title    string `json:"title,omitempty"`
	// Named is set once the agent has given it its title.
	Named bool `json:"named,omitempty"`
	// Forgotten keeps what was erased from being read back out of the platform.
	Forgotten bool      `json:"forgotten,omitempty"`
	Created   time.Time `json:"created"`
	// Updated is the time of the write. Transitions read it as the present.
	Updated time.Time `json:"updated"`

	Owner    Owner    `json:"owner,omitzero"`
	Audience Audience `json:"audience,omitzero"`
	// Repo is empty until one has been chosen, and questions wait for that.
	Repo string `json:"repo,omitempty"`
	// Files has an item for every repo that the thread has worked on.
	Files    []Files  `json:"files,omitempty"`
	Settings Settings `json:"settings,omitzero"`
	Session  Session  `json:"session,omitzero"`
	Verbose  bool     `json:"verbose,omitempty"`

	Queue []Job `json:"queue,omitempty"`
	Turn  *Turn `json:"turn,omitempty"`
	// Turns counts the turns that have ended.
	Turns int `json:"turns,omitempty"`

	Outbox []Delivery `json:"outbox,omitempty"`
	// LastDelivery is the highest id that the outbox has given out.
	LastDelivery DeliveryID `json:"last_delivery,omitempty"`

	with effects
}

// Owner names the replica that has the thread's workspace. Term is set only
// while that replica works on the thread, so a term that is found by someone who
// does not hold it means that the work was cut short.
type Owner struct {
	Replica ReplicaID `json:"replica"`
	Term    string    `json:"term,omitempty"`
}

// Session is the agent's side of the thread.
type Session struct {
	// ID is the agent's own, and empty until a turn has reached one.
	ID    string `json:"id,omitempty"`
	Agent string `json:"agent,omitempty"`
	// Since is the number of turns that belong to earlier, abandoned sessions.
	Since int `json:"since,omitempty"`
	// Refill is set while the agent has yet to be told the turns after Since.
	Refill bool `json:"refill,omitempty"`
	// Told is the number of turns that Refill can leave out, because it has had them.
	Told int `json:"told,omitempty"`
	// Spent is the total cost that the agent last reported.
	Spent Micros `json:"spent,omitempty"`
	// Used and Size are the tokens in its context, and the room there, if known.
	Used int `json:"used,omitempty"`
	Size int `json:"size,omitempty"`
}

// Settings are what people, or the agent, have chosen for one thread.
type Settings struct {
	// Options are the agent's config options, other than its mode.
	Options map[string]string `json:"options,omitempty"`
	Mode    string            `json:"mode,omitempty"`
	// ModeByAdmin lets Mode be looser than the operator's.
	ModeByAdmin bool `json:"mode_by_admin,omitempty"`
	// ByAdmin names the Options that only an admin could set.
	ByAdmin []string `json:"by_admin,omitempty"`
}

// Ordinary returns the settings without those that an admin allowed for this very thread.
func (s Settings) Ordinary() Settings {
	kept := s.Tightening()
	kept.Options = maps.Clone(s.Options)
	maps.DeleteFunc(kept.Options, func(id, _ string) bool { return slices.Contains(s.ByAdmin, id) })
	return kept
}

// Tightening returns the one setting that must outlast any fresh start.
func (s Settings) Tightening() Settings {
	if s.ModeByAdmin {
		return Settings{}
	}
	return Settings{Mode: s.Mode}
}

// Person is someone in chat, under the name that they had at the time.
type Person struct {
	ID   ids.User `json:"id"`
	Name string   `json:"name,omitempty"`
	Bot  bool     `json:"bot,omitempty"`
}

// HasWork reports whether the thread needs an owner.
func (t *Thread) HasWork() bool {
	return t.Turn != nil || t.Next() != nil || t.Unsaved() != nil || slices.ContainsFunc(t.Outbox, Delivery.Due)
}

// NewID returns 60 random bits that are short enough to read out.
func NewID() string {
	return strings.ToLower(rand.Text()[:12])
}
