package discordsim

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"unicode/utf8"

	"chatbot/gateway/simtest"
	"chatbot/internal/ids"
)

const (
	rowComponent    = 1
	buttonComponent = 2
	selectComponent = 3
	textComponent   = 4
	labelComponent  = 18
)

type component struct {
	Type        int         `json:"type"`
	CustomID    string      `json:"custom_id,omitempty"`
	Style       int         `json:"style,omitempty"`
	Label       string      `json:"label,omitempty"`
	Description *string     `json:"description,omitempty"`
	Placeholder string      `json:"placeholder,omitempty"`
	Value       string      `json:"value,omitempty"`
	Options     []choice    `json:"options,omitempty"`
	Min         *int        `json:"min_values,omitempty"`
	Max         *int        `json:"max_values,omitempty"`
	Required    *bool       `json:"required,omitempty"`
	Components  []component `json:"components,omitempty"`
	Component   *component  `json:"component,omitempty"`
}

type choice struct {
	Label   string `json:"label"`
	Value   string `json:"value"`
	Default bool   `json:"default,omitempty"`
}

func orElse[T any](given *T, otherwise T) T {
	if given == nil {
		return otherwise
	}
	return *given
}

// unique holds the ids or values of one list.
type unique map[string]bool

// take reports whether id is well formed and new.
func (u unique) take(id string) bool {
	repeated := u[id]
	u[id] = true
	return fits(id, 100) && !repeated
}

func checkRows(rows []component) error {
	if len(rows) > 5 {
		return fmt.Errorf("%d rows of controls", len(rows))
	}
	seen := unique{}
	for _, r := range rows {
		if r.Type != rowComponent || len(r.Components) == 0 || len(r.Components) > 5 {
			return fmt.Errorf("a row of type %d with %d components", r.Type, len(r.Components))
		}
		for _, c := range r.Components {
			button := c.Type == buttonComponent && 1 <= c.Style && c.Style <= 4 && fits(c.Label, 80)
			if !seen.take(c.CustomID) || !button && (len(r.Components) > 1 || !c.isSelect()) {
				return fmt.Errorf("a bad or repeated control %+v", c)
			}
		}
	}
	return nil
}

// isSelect reports whether c is a string select that Discord takes.
func (c component) isSelect() bool {
	values, defaults := unique{}, 0
	for _, o := range c.Options {
		if !fits(o.Label, 100) || !values.take(o.Value) {
			return false
		}
		if o.Default {
			defaults++
		}
	}
	most := orElse(c.Max, 1)
	return c.Type == selectComponent && c.Label == "" && utf8.RuneCountInString(c.Placeholder) <= 150 &&
		max(1, orElse(c.Min, 1), defaults) <= most && most <= len(c.Options) && len(c.Options) <= 25
}

// modal is a form on someone's screen.
type modal struct {
	CustomID   string `json:"custom_id"`
	Title      string
	Components []component
	// from is the message whose button opened it.
	from *message
}

// check takes inputs only in labels, since those in rows are deprecated.
func (m *modal) check() error {
	if !fits(m.CustomID, 100) || !fits(m.Title, 45) || len(m.Components) == 0 || len(m.Components) > 5 {
		return errors.New("a modal with a bad id, title or number of fields")
	}
	seen := unique{}
	for _, field := range m.Components {
		in := orElse(field.Component, component{})
		text := in.Type == textComponent && (in.Style == 1 || in.Style == 2) && in.Label == "" &&
			utf8.RuneCountInString(in.Value) <= 4000 && utf8.RuneCountInString(in.Placeholder) <= 100
		switch {
		case field.Type != labelComponent || !fits(field.Label, 45) || field.Description != nil && !fits(*field.Description, 100):
			return fmt.Errorf("a bad label %+v", field)
		case !seen.take(in.CustomID), !text && !in.isSelect(), orElse(in.Required, true) && orElse(in.Min, 1) == 0:
			return fmt.Errorf("a bad or repeated input %+v", in)
		}
	}
	return nil
}

func (s *Sim) valueOf(label string, among []choice) string {
	i := slices.IndexFunc(among, func(c choice) bool { return c.Label == label })
	if i < 0 {
		s.t.Fatalf("discordsim: there is no choice %q in %+v", label, among)
	}
	return among[i].Value
}

// Form implements [simtest.Chat].
func (s *Sim) Form(of ids.User) (labels []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, field := range orElse(s.user(of).form, modal{}).Components {
		labels = append(labels, field.Label)
	}
	return labels
}

// Submit implements [simtest.Chat]. A field whose values are nil or left out keeps
// its default, and one with an empty list is cleared.
func (s *Sim) Submit(from ids.User, values ...[]string) {
	defer s.change()()
	u := s.user(from)
	form := must(s, u.form, "open form")
	if len(values) > len(form.Components) {
		s.t.Fatalf("discordsim: %d values for %d fields", len(values), len(form.Components))
	}
	var fields []object
	for i, field := range form.Components {
		var given []string
		if i < len(values) {
			given = values[i]
		}
		fields = append(fields, object{"type": labelComponent, "id": 2*i + 1, "component": s.fill(field, given)})
	}
	u.form = nil
	s.interactOn(form.from, u, submitInteraction, object{"custom_id": form.CustomID, "components": fields})
}

// fill fails the test where Discord's client would not send the form.
func (s *Sim) fill(field component, given []string) object {
	in, values := field.Component, []string{}
	for _, typed := range given {
		if in.Type == selectComponent {
			typed = s.valueOf(typed, in.Options)
		}
		values = append(values, typed)
	}
	if given == nil {
		for _, o := range append([]choice{{Value: in.Value, Default: true}}, in.Options...) {
			if o.Default {
				values = append(values, o.Value)
			}
		}
	}
	values = slices.DeleteFunc(values, func(v string) bool { return v == "" })
	if len(values) > orElse(in.Max, 1) || len(values) == 0 && orElse(in.Required, true) {
		s.t.Fatalf("discordsim: Discord's client does not take %q for %q", values, field.Label)
	}
	if in.Type == selectComponent {
		return object{"type": in.Type, "custom_id": in.CustomID, "values": values}
	}
	return object{"type": in.Type, "custom_id": in.CustomID, "value": append(values, "")[0]}
}

// controls lists a message's menus and buttons.
func (m *message) controls() (menus []simtest.Menu, buttons []simtest.Button) {
	for _, r := range m.components {
		for _, c := range r.Components {
			if c.Type == buttonComponent {
				buttons = append(buttons, simtest.Button{Post: m.ID(), Label: c.Label, Wire: c.CustomID})
				continue
			}
			wire, _ := json.Marshal(c)
			menu := simtest.Menu{Post: m.ID(), Label: c.Placeholder, Wire: string(wire)}
			for _, o := range c.Options {
				menu.Choices = append(menu.Choices, o.Label)
			}
			menus = append(menus, menu)
		}
	}
	return menus, buttons
}

// Click implements [simtest.Chat].
func (s *Sim) Click(from ids.User, button simtest.Button) {
	defer s.change()()
	s.interactOn(s.asSeen(button.Post), s.user(from), clickInteraction, object{"component_type": buttonComponent, "custom_id": button.Wire})
}

// Pick implements [simtest.Chat].
func (s *Sim) Pick(from ids.User, menu simtest.Menu, label string) {
	defer s.change()()
	var c component
	if err := json.Unmarshal([]byte(menu.Wire), &c); err != nil {
		s.t.Fatalf("discordsim: %+v is no menu of ours: %v", menu, err)
	}
	s.interactOn(s.asSeen(menu.Post), s.user(from), clickInteraction,
		object{"component_type": selectComponent, "custom_id": c.CustomID, "values": []string{s.valueOf(label, c.Options)}})
}

// asSeen returns a post of the bot's, even if it has gone since.
func (s *Sim) asSeen(post ids.Message) *message {
	in := s.channelOf(post)
	return cmp.Or(in.find(last(post)), &message{id: last(post), in: in, author: s.bot})
}

func (s *Sim) interactOn(m *message, from *user, kind int, data object) {
	s.interact(from, m.in, kind, object{"message": s.messageJSON(m, true), "data": data}).on = m
}
