package agents

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"strings"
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

// ModeFor returns the mode of a turn and, if that is ReadOnly, why.
func (a *Agent) ModeFor(approvable bool) (mode Mode, why string) {
	switch {
	case a.usual == ReadOnly && !a.confined && !a.chosen:
		return ReadOnly, "the agent runs with no sandbox. The operator can " + a.cureForNoSandbox()
	case a.usual == ReadOnly:
		return ReadOnly, "the operator chose that"
	case !approvable:
		return ReadOnly, "nobody could approve a change that you ask for here. The operator can list you in access.users, or name access.approvers"
	default:
		return a.usual, ""
	}
}

// Announce tells the operator what the agent will be able to do, and why.
func (a *Agent) Announce(log *slog.Logger) {
	log = log.With("agent", a.Name, "mode", a.usual)
	switch _, why := a.ModeFor(true); {
	case a.confined:
		log.Info("the agent runs in the sandbox")
	case a.usual == ReadOnly:
		log.Warn("the bot is read-only, because "+why, "no_sandbox", a.host.NoSandbox)
	default:
		log.Warn("the agent runs with no sandbox, so it can read all that this user can", "no_sandbox", a.host.NoSandbox)
	}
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
	switch plain := strings.NewReplacer("-", "", "_", "", " ", "").Replace(strings.ToLower(choice)); {
	case choice == "" && (a.confined || a.host.Attended):
		a.usual = Ask
	case choice == "" || plain == "readonly" || choice == a.ReadOnlyValue:
		a.usual = ReadOnly
	case plain == "ask" || choice == a.AskValue:
		a.usual = Ask
	case a.ModeOption == "":
		return errors.New(`write "ask" or "read-only"`)
	default:
		a.usual = Mode(choice)
	}
	if a.usual == ReadOnly && !a.canBeReadOnly() {
		return fmt.Errorf("nothing can keep the agent %s read-only without a sandbox: %s, which trusts it to ask first", a.Name, a.cureForNoSandbox())
	}
	return nil
}

func (a *Agent) canBeReadOnly() bool { return a.confined || a.SelfLimiting }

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
