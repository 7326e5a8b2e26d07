package acp

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	sdk "github.com/coder/acp-go-sdk"
)

// The ids, and categories, of the Options that stand in for an agent's modes and models.
const (
	modeOption  = "mode"
	modelOption = "model"
)

// methodSetModel was in a draft of the protocol, before config options. It is how Gemini's model is chosen, and
// goes only to an agent that announces that draft's "models" and no config options.
const methodSetModel = "session/set_model"

// Option is one setting of a session. Category is a hint, such as "mode" or "model", that options may share.
type Option struct {
	ID, Name, Category, Current string
	Choices                     []Choice
	Description                 string
}

// Choice is one value of an Option or a Field. Grouped choices come as one list, each with its group's name.
type Choice struct {
	Value       string `json:"value"`
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
	Group       string `json:"group,omitempty"`
}

func offers(choices []Choice, value string) bool {
	return slices.ContainsFunc(choices, func(c Choice) bool { return c.Value == value })
}

// Options returns the settings as the agent last reported them, in its order. An agent without config options
// shows its modes and its models as Options with the IDs "mode" and "model". Current need not be among Choices.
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
	closed := s.closed
	standsIn := s.standIns && slices.ContainsFunc(s.options, func(o Option) bool { return o.ID == id })
	s.mu.Unlock()
	if closed {
		return fmt.Errorf("set %s: %w", id, ErrSessionClosed)
	}
	accept := func(result json.RawMessage) error {
		s.setCurrent(value, func(o Option) bool { return o.ID == id })
		return s.acceptOptions(result)
	}
	if standsIn && id == modelOption {
		return s.client.conn.request(ctx, methodSetModel, map[string]string{"sessionId": string(s.id), "modelId": value}, accept)
	}
	if standsIn {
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
	var res struct {
		ConfigOptions []wireOption
		Modes         *modeState
		Models        *modelState
	}
	if err := decodeLoosely(result, &res); err != nil {
		return err
	}
	var standIns []Option
	if res.Modes != nil && res.Modes.CurrentModeID != "" {
		standIns = append(standIns, modesOption(res.Modes))
	}
	if res.Models != nil && len(res.Models.AvailableModels) > 0 {
		standIns = append(standIns, modelsOption(res.Models))
	}
	s.replaceOptions(res.ConfigOptions, standIns)
	return nil
}

func (s *Session) replaceOptions(config []wireOption, standIns []Option) {
	var options []Option
	for _, o := range config {
		if o.Type == "select" && o.ID != "" {
			options = append(options, selectOption(o))
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case len(options) > 0:
		s.options, s.standIns = options, false
	case standIns != nil:
		s.options, s.standIns = standIns, true
	case config != nil && !s.standIns:
		s.options = nil
	}
}

// modeChanged records a mode that the agent announced. Among config options, it belongs to the one that offers it.
func (s *Session) modeChanged(mode string) {
	s.setCurrent(mode, func(o Option) bool {
		return o.Category == modeOption && (s.standIns || offers(o.Choices, mode))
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

// wireOption is read in one pass. The SDK's type takes one for each level, and agents send all their options,
// which may list hundreds of models, whenever one is set.
type wireOption struct {
	Type, ID, Name, Description, Category, CurrentValue string
	Options                                             []wireChoice
}

// wireChoice is a choice or, with no Value, a group of them.
type wireChoice struct {
	Value             *string
	Name, Description string
	Options           []wireChoice
}

func selectOption(wire wireOption) Option {
	o := Option{ID: wire.ID, Name: wire.Name, Category: wire.Category, Current: wire.CurrentValue, Description: wire.Description}
	add := func(c wireChoice, group string) {
		if c.Value != nil {
			o.Choices = append(o.Choices, Choice{Value: *c.Value, Name: c.Name, Description: c.Description, Group: group})
		}
	}
	for _, item := range wire.Options {
		add(item, "")
		for _, member := range item.Options {
			add(member, item.Name)
		}
	}
	return o
}

type modeState struct {
	CurrentModeID  string
	AvailableModes []struct{ ID, Name, Description string }
}

func modesOption(modes *modeState) Option {
	o := Option{ID: modeOption, Name: "Mode", Category: modeOption, Current: modes.CurrentModeID}
	for _, m := range modes.AvailableModes {
		o.Choices = append(o.Choices, Choice{Value: m.ID, Name: m.Name, Description: m.Description})
	}
	return o
}

type modelState struct {
	CurrentModelID  string
	AvailableModels []struct{ ModelID, Name, Description string }
}

func modelsOption(models *modelState) Option {
	o := Option{ID: modelOption, Name: "Model", Category: modelOption, Current: models.CurrentModelID}
	for _, m := range models.AvailableModels {
		o.Choices = append(o.Choices, Choice{Value: m.ModelID, Name: m.Name, Description: m.Description})
	}
	return o
}

func orZero[T any](p *T) (value T) {
	if p != nil {
		value = *p
	}
	return value
}
