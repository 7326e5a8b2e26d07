package agents

import (
	"log/slog"
	"os"

	"chatbot/sessions"
)

// Announce tells the operator what the agent will be able to do, and why.
func (a *Agent) Announce(log *slog.Logger) {
	log = log.With("agent", a.Name, "mode", a.usual)
	if a.confined {
		log.Info("the agent runs in the sandbox")
	} else if a.host.NoSandbox != nil {
		log = log.With("no_sandbox", a.host.NoSandbox)
	}
	for _, caveat := range a.caveats() {
		log.Warn(caveat)
	}
}

func (a *Agent) caveats() (all []string) {
	if a.ModeOption == "" {
		all = append(all, "there is no profile for this agent, so it is trusted to ask before it acts")
	}
	for _, name := range a.env[len(a.Keys):] {
		if os.Getenv(name) == "" {
			all = append(all, name+" is listed in env, but is not set")
		}
	}
	if a.confined {
		return all
	}
	if _, why := a.ModeFor(true, sessions.Settings{}); a.usual == ReadOnly {
		all = append(all, "the bot is read-only, because "+why)
	}
	return append(all, "the agent runs with no sandbox, so it can read all that this user can")
}
