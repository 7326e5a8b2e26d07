// Package agents runs ACP agents for threads: in which mode, with what in sight,
// and how many at once. All that is particular to one agent is in its [Profile].
package agents

import (
	"encoding/json"
	"maps"
	"slices"
	"time"

	"chatbot/acp"
	"chatbot/sessions"
)

// Profile is what the gateway knows about one kind of agent. Every field is optional.
type Profile struct {
	Command []string
	// Install tells the operator how to get the program.
	Install string
	// Login tells the operator how to log it in.
	Login string
	// Keys are the variables that are passed on without being listed.
	Keys []string
	// Env returns the variables that we set, given the thread's own home directory.
	Env func(home string) []string
	// Paths returns what the agent needs of the operator's: its settings, to read,
	// and its login, to renew.
	Paths func() (readable, writable []string)
	// Files returns what we write in the thread's home, by path, before each start.
	// Its error refuses the start.
	Files func(Launch) (map[string][]byte, error)
	// SessionFiles are the paths in that home, files or directories, that suffice to
	// reopen a session on another machine, if the checkout has the same path there.
	// Some may be missing.
	SessionFiles []string
	// Rooted is set if they work only where the checkout has the same path.
	Rooted bool
	// ListsModels is set if it has a model option whenever it has a provider.
	ListsModels bool
	// NoMCP is set if it connects to no server, though it takes them.
	NoMCP bool

	// ModeOption is the config option that decides what needs permission, and
	// AskValue and ReadOnlyValue are its values for our two modes.
	ModeOption, AskValue, ReadOnlyValue string
	// Modes are that option's values, from the strictest to the loosest.
	Modes []string
	// SelfLimiting is set if ReadOnlyValue holds with no sandbox around it, and
	// WritesCheckout if the agent needs to write there even so.
	SelfLimiting, WritesCheckout bool
	// Always is how far its "always" options reach. Default: beyond the thread.
	Always sessions.Reach

	// CostSurvives is set if a session's total cost carries over to a new process.
	CostSurvives bool
	// RestartAfterUpset is set if a process must take no turn after one that was
	// cancelled or ended in an error.
	RestartAfterUpset bool
	// Read says what a message chunk is. Default: all are the model's words.
	Read func(chunk string, at Moment) Reading
	// Commands are its own commands that are safe for anyone who may ask.
	Commands []string
	// Failure returns the failure that a usage update reports, or "".
	Failure func(meta json.RawMessage) string
	// Diffs recovers a change from the raw input of a call that comes without a diff.
	Diffs func(input json.RawMessage) []acp.Diff
}

// Launch describes a process that is about to start.
type Launch struct {
	Command []string
	// Listed names the operator's variables that it gets.
	Listed   []string
	Checkout string
	Mode     Mode
}

// Moment is where in a session a chunk arrives.
type Moment struct {
	SinceOpen time.Duration
	// First is set if the turn has had no text yet.
	First     bool
	Cancelled bool
}

// Reading is what a message chunk turns out to be.
type Reading int

// The readings of a chunk.
const (
	Speech Reading = iota
	Noise          // not for the thread
	// Excuse is a reply in place of the model's, if nothing else follows.
	Excuse
	// Complaint is the text of a failure, if the turn reports one.
	Complaint
)

var profiles = map[string]*Profile{
	"anvil":    &anvil,
	"opencode": &opencode,
	"codex":    &codex,
	"gemini":   &gemini,
	"claude":   &claude,
	"demo":     &demo,
	"plain":    {},
}

// Names lists the agents that need no table in the config.
func Names() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(profiles)), func(name string) bool { return name == "plain" })
}
