package conversation

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"chatbot/acp"
	"chatbot/gateway"
	"chatbot/internal/agents"
	"chatbot/internal/view"
	"chatbot/sessions"
)

// pageValue, followed by an index, is the value of a menu's "More…" item.
const pageValue = "#from-"

// seatPatience is short because the thread's questions wait behind the chore.
const seatPatience = 10 * time.Second

// configure shows the session's settings or changes one. It asks the agent itself,
// so what is offered and what is accepted are never out of date.
func (e *errand) configure(ctx context.Context) error {
	waiting, cancel := context.WithTimeout(ctx, seatPatience)
	defer cancel()
	if err := e.sit(waiting); err != nil {
		return refusal("Every agent is busy, so the settings are unchanged. Try again in a while.", nil)
	}
	if err := e.ready(ctx); err != nil {
		return err
	}
	option, err := e.findOption(e.Option)
	from, paging := strings.CutPrefix(e.Text, pageValue)
	if err == nil && e.Text != "" && !paging {
		err = e.set(ctx, option)
	}
	if refused, ok := errors.AsType[*ending](err); ok && e.process() != nil {
		e.notice.Line = "⚠️ " + refused.reason
	} else if err != nil {
		return err
	}
	start, _ := strconv.Atoi(from)
	panel := e.panel(option.ID, paging, start)
	e.change = func(t *sessions.Thread) {
		t.Session, t.Settings.Options, t.Settings.ByAdmin = e.session, e.settings.Options, e.settings.ByAdmin
		// Unless it has been set in chat meanwhile, which needs no chore.
		if t.Settings.Mode == e.record.Settings.Mode {
			t.Settings.Mode, t.Settings.ModeByAdmin = e.settings.Mode, e.settings.ModeByAdmin
		}
		switch {
		case errors.Is(err, errNotLooser):
			t.Audit(sessions.Event{Kind: sessions.EventRefusal, User: e.Asker.ID, Name: e.Asker.Name, Detail: "may not loosen the mode"})
		case err == nil && e.Text != "" && !paging:
			t.Audit(sessions.Event{Kind: sessions.EventSetting, User: e.Asker.ID, Name: e.Asker.Name, Option: option.ID, Detail: e.current(option.ID)})
		}
		if e.Text == "" && err == nil {
			t.ShowPanel(panel)
		} else {
			t.RevisePanel(panel)
		}
	}
	return nil
}

// options lists the agent's settings, with the thread's mode in place of the one
// that this sitting happens to run in.
func (e *errand) options() []acp.Option {
	a := e.repo.Agent
	mode, _ := a.ModeFor(true, e.settings)
	options := slices.Clone(e.process().Session.Options())
	if i := slices.IndexFunc(options, func(o acp.Option) bool { return o.ID == a.ModeOption }); i >= 0 {
		options[i] = a.ModeSetting(mode, options[i])
		return options
	}
	return append(options, a.ModeSetting(mode, acp.Option{}))
}

func (e *errand) current(id string) string {
	option, _ := e.findOption(view.Token(id))
	return e.Scrubber.Replace(option.Current)
}

// findOption takes a token, an id or a name, or the short cuts "model" and "mode".
func (e *errand) findOption(text string) (acp.Option, error) {
	options := e.options()
	for _, matches := range []func(acp.Option) bool{
		func(acp.Option) bool { return text == "" },
		func(o acp.Option) bool { return strings.EqualFold(text, "mode") && o.ID == e.repo.Agent.ModeID() },
		func(o acp.Option) bool { return strings.EqualFold(text, "model") && agents.IsModel(o) },
		func(o acp.Option) bool {
			return text == view.Token(o.ID) || strings.EqualFold(text, o.ID) || strings.EqualFold(text, o.Name)
		},
	} {
		if i := slices.IndexFunc(options, matches); i >= 0 {
			return options[i], nil
		}
	}
	var ids []string
	for _, option := range options {
		ids = append(ids, option.ID)
	}
	return acp.Option{}, refusal("The agent has no such setting now. It has: "+view.Line(strings.Join(ids, ", "), 200)+".", nil)
}

// findChoice takes a token, a value or a name, or any part of one that no other has.
func findChoice(option acp.Option, text string) (acp.Choice, error) {
	text = strings.Trim(text, "`\"'“”‘’ ")
	if len(option.Choices) == 0 {
		return acp.Choice{Value: text, Name: text}, nil
	}
	has := func(s string) bool { return strings.Contains(strings.ToLower(s), strings.ToLower(text)) }
	found := option.Choices
	for _, matches := range []func(acp.Choice) bool{
		func(c acp.Choice) bool { return text == c.Value || text == view.Token(c.Value) },
		func(c acp.Choice) bool { return strings.EqualFold(text, c.Value) || strings.EqualFold(text, c.Name) },
		func(c acp.Choice) bool { return has(c.Value) || has(c.Name) },
	} {
		if found = slices.DeleteFunc(slices.Clone(option.Choices), func(c acp.Choice) bool { return !matches(c) }); len(found) == 1 {
			return found[0], nil
		} else if len(found) > 1 {
			break
		}
	}
	problem := "could be any of"
	if len(found) == 0 {
		problem, found = "is none of", option.Choices
	}
	var values []string
	for _, choice := range found[:min(len(found), 8)] {
		values = append(values, choice.Value)
	}
	if len(found) > len(values) {
		values = append(values, fmt.Sprintf("and %d more", len(found)-len(values)))
	}
	return acp.Choice{}, refusal(fmt.Sprintf("%s is unchanged: “%s” %s %s.", option.Name, view.Line(text, 40), problem, view.Line(strings.Join(values, ", "), 200)), nil)
}

var errNotLooser = refusal("Only an admin can change that, since it may let the agent do more than the operator allows.", nil)

func (e *errand) set(ctx context.Context, option acp.Option) error {
	a, text := e.repo.Agent, e.Text
	isMode := option.ID == a.ModeID()
	if mode := a.ParseMode(text); isMode && (mode == agents.Ask || mode == agents.ReadOnly) {
		text = a.ModeSetting(mode, option).Current
	}
	choice, err := findChoice(option, text)
	if err == nil && isMode {
		err = e.setMode(ctx, a.ParseMode(choice.Value))
	} else if err == nil {
		err = e.setOption(ctx, option, choice.Value)
	}
	if refused, ok := errors.AsType[*agents.SettingError](err); ok {
		return e.failedSaying("The agent would not take that", refused.Err.Error(), nil)
	}
	if err == nil {
		e.notice.Line = e.Scrubber.Replace(fmt.Sprintf("%s set %s to %s.", view.Name(e.Asker), view.Line(option.Name, 40), view.Line(choice.Name, 80)))
	}
	return err
}

func (e *errand) setOption(ctx context.Context, option acp.Option, value string) error {
	p := e.process()
	guarded := p.Agent.GuardsOption(option)
	if guarded && !e.rights.Admin {
		return errNotLooser
	}
	if err := p.Set(ctx, option.ID, value); err != nil {
		return err
	}
	e.settings.Options[option.ID] = value
	if guarded && !slices.Contains(e.settings.ByAdmin, option.ID) {
		e.settings.ByAdmin = append(slices.Clone(e.settings.ByAdmin), option.ID)
	}
	dropped, err := p.Configure(ctx, e.settings.Options)
	e.drop(dropped)
	return err
}

// setMode keeps a mode only once the agent has run in it, since one that it refuses
// would refuse every later turn.
func (e *errand) setMode(ctx context.Context, mode agents.Mode) error {
	before := e.settings
	switch err := e.repo.Agent.Choose(&e.settings, mode, e.rights); {
	case errors.Is(err, agents.ErrLooser):
		return errNotLooser
	case err != nil:
		return refusal("The mode is unchanged: "+err.Error()+".", nil)
	}
	err := e.ready(ctx)
	if err != nil {
		e.settings = before
		return cmp.Or(e.ready(ctx), err)
	}
	return nil
}

// panel has each setting's choices around its current one or, if paging is set,
// those of one setting from start on.
func (e *errand) panel(id string, paging bool, start int) *sessions.Panel {
	const page = gateway.MaxChoices - 1
	clean := func(text string) string { return view.Line(e.Scrubber.Replace(text), 75) }
	var panel sessions.Panel
	for _, option := range e.options() {
		setting := sessions.Setting{ID: option.ID, Name: clean(cmp.Or(option.Name, option.ID)), Current: clean(option.Current)}
		choices := option.Choices
		at := slices.IndexFunc(choices, func(c acp.Choice) bool { return c.Value == option.Current })
		if at >= 0 {
			setting.Current = clean(cmp.Or(choices[at].Name, option.Current))
		}
		var more []sessions.Choice
		if all := len(choices); all > gateway.MaxChoices {
			from := max(at, 0) / page * page
			if paging && option.ID == id && start >= 0 && start < all {
				from = start
			}
			to := min(from+page, all)
			choices = choices[from:to]
			more = []sessions.Choice{{Label: fmt.Sprintf("More… (these are %d–%d of %d)", from+1, to, all), Value: pageValue + strconv.Itoa(to%all)}}
		}
		for _, choice := range choices {
			item := sessions.Choice{Label: clean(cmp.Or(choice.Name, choice.Value, "(none)")), Value: view.Token(choice.Value)}
			if !slices.ContainsFunc(setting.Choices, func(c sessions.Choice) bool { return c.Value == item.Value }) {
				setting.Choices = append(setting.Choices, item)
			}
		}
		setting.Choices = append(setting.Choices, more...)
		panel.Settings = append(panel.Settings, setting)
	}
	return &panel
}
