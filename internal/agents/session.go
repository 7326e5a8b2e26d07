package agents

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"chatbot/acp"
)

// SettingError says that the agent would not take one of its settings.
type SettingError struct {
	Option, Value string
	Err           error
}

func (e *SettingError) Error() string {
	return fmt.Sprintf("set %s to %q: %v", e.Option, e.Value, e.Err)
}

func (e *SettingError) Unwrap() error { return e.Err }

// Open reopens the session with this id or, if there is none or the agent has lost
// it, opens a new one. Either way it then sends the settings, which agents forget.
func (p *Process) Open(ctx context.Context, id acp.SessionID) error {
	session, err := p.open(ctx, id)
	if err != nil {
		return fmt.Errorf("open a session: %w", err)
	}
	p.Session, p.Opened = session, time.Now()
	for _, option := range p.settingOrder() {
		if err := p.set(ctx, option, p.Agent.options[option]); err != nil {
			return err
		}
	}
	return nil
}

func (p *Process) open(ctx context.Context, id acp.SessionID) (*acp.Session, error) {
	cfg := acp.SessionConfig{Dir: p.Workspace.Checkout}
	if id == "" {
		return p.client.NewSession(ctx, cfg)
	}
	for _, reopen := range []func(context.Context, acp.SessionID, acp.SessionConfig) (*acp.Session, error){
		p.client.ResumeSession, p.client.LoadSession,
	} {
		session, err := reopen(ctx, id, cfg)
		// Agents agree on no code for a session that is gone, so any refusal counts.
		if _, refused := errors.AsType[*acp.Error](err); !refused && !errors.Is(err, acp.ErrUnsupported) {
			return session, err
		}
	}
	return p.client.NewSession(ctx, cfg)
}

// settingOrder puts the model first, since it decides what the others may be.
func (p *Process) settingOrder() []string {
	rank := func(id string) int {
		if p.option(id).Category == "model" || strings.HasPrefix(id, "model") {
			return 0
		}
		return 1
	}
	return slices.SortedFunc(maps.Keys(p.Agent.options), func(a, b string) int {
		return cmp.Or(rank(a)-rank(b), strings.Compare(a, b))
	})
}

// Enforce sets the mode. It comes before every turn, and its error refuses the turn.
func (p *Process) Enforce(ctx context.Context) error {
	id, want := p.Agent.ModeOption, p.Agent.modeValue(p.Mode)
	if id == "" {
		return nil
	}
	if err := p.set(ctx, id, want); err != nil {
		return err
	}
	if got := p.option(id).Current; got != want {
		return &SettingError{Option: id, Value: want, Err: fmt.Errorf("the agent reports %q", got)}
	}
	return nil
}

func (p *Process) set(ctx context.Context, id, value string) error {
	err := p.Session.SetOption(ctx, id, value)
	if err != nil && p.Alive() && ctx.Err() == nil {
		return &SettingError{Option: id, Value: value, Err: err}
	}
	return err
}

func (p *Process) option(id string) acp.Option {
	for _, option := range p.Session.Options() {
		if option.ID == id {
			return option
		}
	}
	return acp.Option{}
}
