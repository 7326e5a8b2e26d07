package agents

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"chatbot/acp"
	"chatbot/internal/access"
	"chatbot/sessions"
)

// permissionMode is the option in which the operator chooses a mode, for any agent.
const permissionMode = "permission_mode"

// Mode is how much an agent may do in a turn: ReadOnly, Ask, or a value of its own
// mode option that the operator chose.
type Mode string

// The modes that every agent has.
const (
	ReadOnly Mode = "read-only"
	Ask      Mode = "ask"
)

// ModeFor returns the mode of a turn and, if that is ReadOnly, why. A thread's
// choice counts if an admin made it, or if it is still no looser than the operator's.
func (a *Agent) ModeFor(approvable bool, thread sessions.Settings) (mode Mode, why string) {
	mode, chosen := a.usual, Mode(thread.Mode)
	if chosen != "" && (thread.ModeByAdmin || !a.Looser(chosen, a.usual)) {
		mode = chosen
	}
	switch {
	case mode != ReadOnly && approvable:
		return mode, ""
	case mode != ReadOnly:
		return ReadOnly, "nobody could approve a change that you ask for here. Approvers see only channels, and where there are none, only those in access.users approve their own"
	case a.usual != ReadOnly:
		return ReadOnly, "that was chosen for this thread"
	case a.chosen:
		return ReadOnly, "the operator chose that"
	default:
		return ReadOnly, "the agent runs with no sandbox. The operator can " + a.cureForNoSandbox()
	}
}

// ErrLooser refuses a mode that the person may not choose.
var ErrLooser = errors.New("only an admin can let the agent do more than the operator allows")

// Choose sets a thread's mode. Anyone may tighten it. Going back as far as the
// operator's takes someone whose own turns would run in that, and further an admin.
func (a *Agent) Choose(thread *sessions.Settings, mode Mode, by access.Rights) error {
	now, _ := a.ModeFor(true, *thread)
	switch {
	case mode == ReadOnly && !a.CanBeReadOnly():
		return ErrNotReadOnly
	case !by.Admin && (a.Looser(mode, a.usual) || a.Looser(mode, now) && !by.Approvable):
		return ErrLooser
	}
	thread.Mode, thread.ModeByAdmin = string(mode), a.Looser(mode, a.usual)
	return nil
}

// Looser reports whether one mode may allow something that the other does not.
func (a *Agent) Looser(mode, than Mode) bool {
	rank := func(m Mode) int {
		switch i := slices.Index(a.Modes, a.modeValue(m)); {
		case m == ReadOnly:
			return -2
		case i >= 0:
			return i
		case m == Ask:
			return -1
		default:
			return len(a.Modes)
		}
	}
	return mode != than && rank(mode) >= rank(than)
}

// ParseMode reads one of our names for a mode, or a value of the agent's mode option.
func (a *Agent) ParseMode(text string) Mode {
	switch plain := strings.NewReplacer("-", "", "_", "", " ", "").Replace(strings.ToLower(text)); {
	case plain == "readonly" || text == a.ReadOnlyValue && text != a.AskValue:
		return ReadOnly
	case plain == "ask" || text == a.AskValue:
		return Ask
	default:
		return Mode(text)
	}
}

// ModeID is the id of the setting by which a thread chooses its mode.
func (a *Agent) ModeID() string { return cmp.Or(a.ModeOption, permissionMode) }

// ModeSetting returns that setting as people see it, given the agent's own if it has one.
func (a *Agent) ModeSetting(mode Mode, own acp.Option) acp.Option {
	setting := acp.Option{ID: a.ModeID(), Name: cmp.Or(own.Name, "Permissions"), Choices: slices.Clone(own.Choices)}
	for _, ours := range []Mode{Ask, ReadOnly} {
		if !slices.ContainsFunc(setting.Choices, func(c acp.Choice) bool { return a.ParseMode(c.Value) == ours }) {
			setting.Choices = slices.Insert(setting.Choices, 0, acp.Choice{Value: string(ours), Name: string(ours)})
		}
	}
	for _, choice := range setting.Choices {
		if a.ParseMode(choice.Value) == mode {
			setting.Current = choice.Value
		}
	}
	return setting
}

// GuardsOption reports whether an option may decide what needs permission. Without
// a profile to say which does, that is any but the model and its effort.
func (a *Agent) GuardsOption(o acp.Option) bool {
	if a.ModeOption != "" {
		return o.ID == a.ModeOption
	}
	return !IsModel(o) && o.Category != "thought_level"
}

// Confined reports whether the agent runs in the sandbox.
func (a *Agent) Confined() bool { return a.confined }

func (a *Agent) cureForNoSandbox() string {
	cure := "make bubblewrap work (the log says how)"
	if a.host.Sandbox != nil {
		cure = `remove sandbox = "off"`
	}
	return fmt.Sprintf(`%s, or set %s = "ask" under [agents.%s.options]`, cure, permissionMode, a.Name)
}

// chooseMode takes the operator's choice out of the options, or else makes the safe one.
func (a *Agent) chooseMode() error {
	choice := cmp.Or(a.options[permissionMode], a.options[a.ModeOption])
	delete(a.options, permissionMode)
	delete(a.options, a.ModeOption)
	a.chosen = choice != ""
	switch {
	case a.chosen:
		a.usual = a.ParseMode(choice)
	case a.confined || a.host.Attended:
		a.usual = Ask
	default:
		a.usual = ReadOnly
	}
	if a.usual != Ask && a.usual != ReadOnly {
		i := slices.IndexFunc(a.Modes, func(mode string) bool { return strings.EqualFold(mode, choice) })
		if i < 0 {
			return fmt.Errorf("there is no mode %q: write one of %s", choice, strings.Join(slices.Concat([]string{"ask", "read-only"}, a.Modes), ", "))
		}
		a.usual = a.ParseMode(a.Modes[i])
	}
	if a.usual == ReadOnly && !a.CanBeReadOnly() {
		return fmt.Errorf("nothing can keep the agent %s read-only without a sandbox: %s, which trusts it to ask first", a.Name, a.cureForNoSandbox())
	}
	return nil
}

// CanBeReadOnly reports whether anything would hold the agent to ReadOnly.
func (a *Agent) CanBeReadOnly() bool { return a.confined || a.SelfLimiting }

// modeValue is the value of the agent's mode option that stands for a mode.
func (a *Agent) modeValue(mode Mode) string {
	switch mode {
	case ReadOnly:
		return cmp.Or(a.ReadOnlyValue, a.AskValue)
	case Ask:
		return a.AskValue
	default:
		return string(mode)
	}
}
