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

// LoginError says that the agent wants a login, and how the operator gives it one.
type LoginError struct {
	Advice string
	Err    error
}

func (e *LoginError) Error() string { return fmt.Sprintf("%v: %s", e.Err, e.Advice) }

func (e *LoginError) Unwrap() error { return e.Err }

// Explain adds to an agent's demand for a login what the operator is to do about it.
func (p *Process) Explain(err error) error {
	if !wantsLogin(err) {
		return err
	}
	advice := slices.DeleteFunc([]string{p.Agent.Login}, func(s string) bool { return s == "" })
	for _, method := range p.client.AuthMethods() {
		advice = append(advice, cmp.Or(method.Description, method.Name))
	}
	return &LoginError{Err: err, Advice: cmp.Or(strings.Join(advice, "; or "), "log it in as the gateway's user, and list its login under writable")}
}

func wantsLogin(err error) bool {
	reply, ok := errors.AsType[*acp.Error](err)
	return ok && reply.Code == acp.CodeAuthRequired && strings.Contains(strings.ToLower(reply.Error()), "auth")
}

// Open reopens the session with this id or, if there is none or the agent has lost
// it, opens a new one. Either way it then sends the settings, which agents forget:
// the operator's, and over those the thread's choices. It returns the choices that
// the agent no longer takes.
func (p *Process) Open(ctx context.Context, id acp.SessionID, choices map[string]string) (dropped []string, err error) {
	if p.Session, err = p.open(ctx, id); err != nil {
		return nil, fmt.Errorf("open a session: %w", p.Explain(err))
	}
	p.Opened = time.Now()
	return p.Configure(ctx, choices)
}

// Configure sends all the settings again, as is needed after a change of model.
func (p *Process) Configure(ctx context.Context, choices map[string]string) (dropped []string, err error) {
	defer func() { p.configured = p.Session.Options() }()
	values := merged(p.Agent.options, choices)
	otherModel := false
	for _, option := range p.settingOrder(values) {
		err := p.Set(ctx, option, values[option])
		_, refused := errors.AsType[*SettingError](err)
		_, chosen := choices[option]
		otherModel = otherModel || chosen && err == nil && IsModel(p.Option(option))
		if refused && chosen {
			dropped = append(dropped, option)
			if fallback, ok := p.Agent.options[option]; ok {
				err = p.Set(ctx, option, fallback)
			} else {
				err = nil
			}
		}
		// The operator's effort, say, need not suit a model that the thread chose.
		if _, refused = errors.AsType[*SettingError](err); err != nil && (!refused || !otherModel) {
			return nil, err
		}
	}
	return dropped, nil
}

func (p *Process) open(ctx context.Context, id acp.SessionID) (*acp.Session, error) {
	cfg := acp.SessionConfig{Dir: p.Workspace.Checkout, MCPServers: p.Agent.servers}
	if id == "" {
		return p.client.NewSession(ctx, cfg)
	}
	for _, reopen := range []func(context.Context, acp.SessionID, acp.SessionConfig) (*acp.Session, error){
		p.client.ResumeSession, p.client.LoadSession,
	} {
		session, err := reopen(ctx, id, cfg)
		// Agents agree on no code for a session that is gone, so any refusal counts.
		if _, refused := errors.AsType[*acp.Error](err); wantsLogin(err) || !refused && !errors.Is(err, acp.ErrUnsupported) {
			return session, err
		}
	}
	return p.client.NewSession(ctx, cfg)
}

// settingOrder puts the model first, since it decides what the others may be.
func (p *Process) settingOrder(values map[string]string) []string {
	rank := func(id string) int {
		if IsModel(p.Option(id)) {
			return 0
		}
		return 1
	}
	return slices.SortedFunc(maps.Keys(values), func(a, b string) int {
		return cmp.Or(rank(a)-rank(b), strings.Compare(a, b))
	})
}

// Enforce sets the mode. It comes before every turn, and its error refuses the turn.
func (p *Process) Enforce(ctx context.Context) error {
	id, want := p.Agent.ModeOption, p.Agent.modeValue(p.Mode)
	if id == "" {
		return cmp.Or(p.unmask(), p.undo(ctx))
	}
	if err := p.Set(ctx, id, want); err != nil {
		return err
	}
	if got := p.Option(id).Current; got != want {
		return &SettingError{Option: id, Value: want, Err: fmt.Errorf("the agent reports %q", got)}
	}
	return nil
}

// undo takes back what an agent with no profile has done to its own settings, since
// any of them may be its mode.
func (p *Process) undo(ctx context.Context) error {
	for _, was := range p.configured {
		if now := p.Option(was.ID); p.Agent.GuardsOption(was) && now.Current != was.Current && now.Current != "" {
			if err := p.Set(ctx, was.ID, was.Current); err != nil {
				return err
			}
		}
	}
	return nil
}

// unmask refuses an agent that runs with no profile but has the modes of a known one,
// since some of those start in a mode that asks nobody.
func (p *Process) unmask() error {
	for name, profile := range profiles {
		own := p.Option(profile.ModeOption)
		lacks := func(mode string) bool {
			return !slices.ContainsFunc(own.Choices, func(c acp.Choice) bool { return c.Value == mode })
		}
		if profile != &demo && len(profile.Modes) > 0 && !slices.ContainsFunc(profile.Modes, lacks) {
			return &SettingError{Option: own.ID, Value: string(p.Mode), Err: fmt.Errorf("this agent seems to be %s, so it needs profile = %[1]q", name)}
		}
	}
	return nil
}

// Set changes a setting. If the agent refuses, the error is a *SettingError.
func (p *Process) Set(ctx context.Context, id, value string) error {
	err := p.Session.SetOption(ctx, id, value)
	if err != nil && p.Alive() && ctx.Err() == nil {
		return &SettingError{Option: id, Value: value, Err: err}
	}
	return err
}

// IsModel reports whether an option chooses the model.
func IsModel(o acp.Option) bool { return o.Category == "model" || o.ID == "model" }

// Option returns a setting as the agent last reported it. One that it does not
// list has only its id.
func (p *Process) Option(id string) acp.Option {
	for _, option := range p.Session.Options() {
		if option.ID == id {
			return option
		}
	}
	return acp.Option{ID: id}
}
