package acp

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	sdk "github.com/coder/acp-go-sdk"
)

// modeOption is the id and the category of the Option that stands in for an agent's modes.
const modeOption = "mode"

// Option is one setting of a session. Category is a hint, such as "mode" or "model", that options may share.
type Option struct {
	ID, Name, Category, Current string
	Choices                     []Choice
}

// Choice is one value of an Option.
type Choice struct{ Value, Name string }

// Options returns the settings as the agent last reported them, in its order. An agent that has only modes
// shows one Option, with the ID "mode".
func (s *Session) Options() []Option {
	s.mu.Lock()
	defer s.mu.Unlock()
	options := slices.Clone(s.options)
	for i := range options {
		options[i].Choices = slices.Clone(options[i].Choices)
	}
	return options
}

// SetOption changes a setting, also during a turn. The agent judges id and value, since some accept more than
// they list.
func (s *Session) SetOption(ctx context.Context, id, value string) error {
	s.mu.Lock()
	closed, modesOnly := s.closed, s.modesOnly
	s.mu.Unlock()
	if closed {
		return fmt.Errorf("set %s: %w", id, ErrSessionClosed)
	}
	accept := func(result json.RawMessage) error {
		s.setCurrent(value, func(o Option) bool { return o.ID == id })
		return s.acceptOptions(result)
	}
	if modesOnly && id == modeOption {
		req := sdk.SetSessionModeRequest{SessionId: sdk.SessionId(s.id), ModeId: sdk.SessionModeId(value)}
		return s.client.conn.request(ctx, sdk.AgentMethodSessionSetMode, req, accept)
	}
	req := sdk.SetSessionConfigOptionValueId{
		SessionId: sdk.SessionId(s.id), ConfigId: sdk.SessionConfigId(id), Value: sdk.SessionConfigValueId(value),
	}
	return s.client.conn.request(ctx, sdk.AgentMethodSessionSetConfigOption, req, accept)
}

// acceptOptions takes the options from a response, if it has any.
func (s *Session) acceptOptions(result json.RawMessage) error {
	if !present(result) {
		return nil
	}
	var res sdk.LoadSessionResponse
	if err := json.Unmarshal(result, &res); err != nil {
		return err
	}
	s.replaceOptions(res.ConfigOptions, res.Modes)
	return nil
}

func (s *Session) replaceOptions(config []sdk.SessionConfigOption, modes *sdk.SessionModeState) {
	var options []Option
	for _, o := range config {
		if o.Select != nil {
			options = append(options, selectOption(o.Select))
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case len(options) > 0:
		s.options, s.modesOnly = options, false
	case modes != nil:
		s.options, s.modesOnly = []Option{modesOption(modes)}, true
	case config != nil && !s.modesOnly:
		s.options = nil
	}
}

// modeChanged records a mode that the agent announced. Among config options, it belongs to the one that offers it.
func (s *Session) modeChanged(mode string) {
	s.setCurrent(mode, func(o Option) bool {
		offered := slices.ContainsFunc(o.Choices, func(c Choice) bool { return c.Value == mode })
		return s.modesOnly || o.Category == modeOption && offered
	})
}

// setCurrent changes the first option that matches.
func (s *Session) setCurrent(value string, match func(Option) bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if i := slices.IndexFunc(s.options, match); i >= 0 {
		s.options[i].Current = value
	}
}

func selectOption(wire *sdk.SessionConfigOptionSelect) Option {
	o := Option{
		ID: string(wire.Id), Name: wire.Name, Category: string(orZero(wire.Category)), Current: string(wire.CurrentValue),
	}
	choices := orZero(wire.Options.Ungrouped)
	for _, group := range orZero(wire.Options.Grouped) {
		choices = append(choices, group.Options...)
	}
	for _, c := range choices {
		o.Choices = append(o.Choices, Choice{Value: string(c.Value), Name: c.Name})
	}
	return o
}

func modesOption(modes *sdk.SessionModeState) Option {
	o := Option{ID: modeOption, Name: "Mode", Category: modeOption, Current: string(modes.CurrentModeId)}
	for _, m := range modes.AvailableModes {
		o.Choices = append(o.Choices, Choice{Value: string(m.Id), Name: m.Name})
	}
	return o
}

func orZero[T any](p *T) (value T) {
	if p != nil {
		value = *p
	}
	return value
}
