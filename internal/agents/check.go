package agents

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"os/exec"
	"slices"
	"strings"
	"time"

	"chatbot/acp"
	"chatbot/internal/checkup"
	"chatbot/internal/workspace"
)

// checkTimeout allows for a first start, in which an agent may download its tools.
const checkTimeout = 5 * time.Minute

// Installed names the known agents whose programs are on PATH, Anvil first.
func Installed() (names []string) {
	for _, name := range slices.Sorted(maps.Keys(profiles)) {
		if p := profiles[name]; p.Install != "" {
			if _, err := exec.LookPath(p.Command[0]); err == nil {
				names = append(names, name)
			}
		}
	}
	return names
}

// Check takes the agent through all that comes before a thread's first prompt. It
// sends none, so it costs nothing.
func (a *Agent) Check(ctx context.Context, ws *workspace.Workspace) (found checkup.Findings) {
	ctx, cancel := context.WithTimeoutCause(ctx, checkTimeout, fmt.Errorf("no answer within %s", checkTimeout))
	defer cancel()
	for _, caveat := range a.caveats() {
		found.Warn("%s", caveat)
	}
	p, err := a.Start(ctx, ws, a.usual, slog.New(slog.DiscardHandler))
	if err != nil {
		found.Fail("%v", a.startFault(err))
		return found
	}
	defer p.Close()
	where := "with no sandbox"
	if a.confined {
		where = "in the sandbox"
	}
	found.Pass("%s starts %s, and speaks ACP", a.Name, where)
	if err := p.checkServers(); err != nil {
		found.Fail("%v", err)
		return found
	}
	if p.Session, err = p.open(ctx, ""); wantsLogin(err) {
		err = fmt.Errorf("%s needs a login: %w", a.Name, p.Explain(err))
	} else if err != nil {
		err = a.startFault(fmt.Errorf("open a session: %w", err))
	}
	if !found.Judge(err, "it opens a session") {
		return found
	}
	if a.ListsModels && !slices.ContainsFunc(p.Session.Options(), IsModel) {
		found.Fail("%s has no model to answer with: %s", a.Name, a.Login)
	}
	for _, id := range p.settingOrder(a.options) {
		if err = p.Set(ctx, id, a.options[id]); err != nil {
			err = a.blame(".options."+id, fmt.Errorf("%w: %s", err, p.cureForSetting(id)))
		}
		found.Judge(err, "it takes %s = %q", id, a.options[id])
	}
	if err = p.Enforce(ctx); err != nil {
		err = a.blame(".options."+permissionMode, fmt.Errorf("%w: every turn would be refused, so choose another mode, profile or version of %s", err, a.Name))
	}
	found.Judge(err, "its mode is %s", a.usual)
	return found
}

func (a *Agent) startFault(err error) error {
	cure := fmt.Sprintf("see that `%s` runs, and speaks ACP on its standard input and output", strings.Join(a.command, " "))
	if a.confined {
		cure += ", and list what it needs beyond the system's files under readable or writable"
	}
	// With no prompt sent, this holds nothing of anyone's.
	if exit, ok := errors.AsType[*acp.ExitError](err); ok && exit.Stderr != "" {
		cure += fmt.Sprintf(". It ended with %q", strings.TrimSpace(exit.Stderr[max(len(exit.Stderr)-400, 0):]))
	}
	return a.blame(".command", fmt.Errorf("%w: %s", err, cure))
}

func (p *Process) cureForSetting(id string) string {
	var values, options []string
	for _, choice := range p.Option(id).Choices {
		values = append(values, choice.Value)
	}
	if len(values) > 0 {
		return fmt.Sprintf("choose from %.400s", strings.Join(values, ", "))
	}
	for _, option := range p.Session.Options() {
		options = append(options, option.ID)
	}
	return fmt.Sprintf("remove it, or correct its name (the options are: %s)", strings.Join(options, ", "))
}
