package slacksim

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"chatbot/internal/ids"
)

// modal is a view made of input blocks.
type modal struct {
	Type       string       `json:"type"`
	Title      *textObject  `json:"title"`
	Submit     *textObject  `json:"submit"`
	Close      *textObject  `json:"close,omitempty"`
	CallbackID string       `json:"callback_id"`
	Metadata   string       `json:"private_metadata"`
	Blocks     []inputBlock `json:"blocks"`
}

type inputBlock struct {
	Type     string      `json:"type"`
	ID       string      `json:"block_id"`
	Label    *textObject `json:"label"`
	Hint     *textObject `json:"hint,omitempty"`
	Optional bool        `json:"optional"`
	Element  element     `json:"element"`
}

func (m *modal) check() error {
	err := errors.Join(
		oneOf("view", m.Type, "modal"), checkLabel("title", m.Title, 24), checkLabel("submit", m.Submit, 24), checkOptional("close", m.Close, 24),
		within("callback_id", length(m.CallbackID), 0, 255), within("private_metadata", length(m.Metadata), 0, 3000),
		within("blocks", len(m.Blocks), 1, 100), distinct("block_id", m.Blocks, func(b inputBlock) string { return b.ID }),
	)
	for _, b := range m.Blocks {
		err = errors.Join(err, oneOf("block", b.Type, "input"), within("block_id", length(b.ID), 1, 255),
			checkLabel("label", b.Label, 2000), checkOptional("hint", b.Hint, 2000),
			b.Element.check("plain_text_input", "static_select", "multi_static_select"))
	}
	return err
}

func (s *Sim) openView(r *request) response {
	t := s.triggers[r.arg("trigger_id")]
	switch {
	case t == nil:
		return s.reject(r, "invalid_trigger_id", "never given")
	case t.used:
		return s.reject(r, "exchanged_trigger_id", "used twice")
	case time.Now().After(t.expires):
		return s.reject(r, "expired_trigger_id", "over 3 s old")
	}
	form := new(modal)
	if err := errors.Join(decodeStrictly(json.RawMessage(r.arg("view")), form), form.check()); err != nil {
		return s.reject(r, "invalid_arguments", err.Error())
	}
	t.used, t.user.form = true, form
	return success(object{"view": form})
}

// Form lists the labels of the fields of the form that is open for a person.
func (s *Sim) Form(of ids.User) (labels []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if form := s.user(of).form; form != nil {
		for _, b := range form.Blocks {
			labels = append(labels, s.onScreen(b.Label.Text))
		}
	}
	return labels
}

// Submit fills in a person's open form. A field whose item is nil or missing
// keeps its default, and one whose item is empty is cleared. The form comes back
// if the app does not acknowledge it. Submit panics at what Slack's own client
// would not send, such as a required field left empty.
func (s *Sim) Submit(from ids.User, values ...[]string) {
	defer s.change()()
	u := s.user(from)
	form, state := must(u.form, "open form"), object{}
	values = append(slices.Clone(values), make([][]string, len(form.Blocks)-len(values))...)
	for i, b := range form.Blocks {
		entry, filled := s.fill(b.Element, values[i])
		if !filled && !b.Optional {
			panic(fmt.Sprintf("slacksim: the field %q is required", b.Label.Text))
		}
		state[b.ID] = object{b.Element.ActionID: entry}
	}
	u.form = nil
	s.interact(u, object{"type": "view_submission", "view": object{
		"id": s.newID("V"), "type": form.Type, "title": form.Title, "blocks": form.Blocks,
		"callback_id": form.CallbackID, "private_metadata": form.Metadata, "state": object{"values": state},
	}}, func() { u.form = form })
}

func (s *Sim) fill(e element, typed []string) (entry object, filled bool) {
	if e.Type == "plain_text_input" {
		if typed != nil {
			e.InitialValue = strings.Join(typed, "\n")
		}
		if e.InitialValue == "" {
			return object{"type": e.Type, "value": nil}, false
		}
		return object{"type": e.Type, "value": e.InitialValue}, true
	}
	chosen := []option{}
	if typed == nil {
		chosen = append(chosen, e.initial()...)
	}
	for _, label := range typed {
		chosen = append(chosen, s.choose(e, label))
	}
	switch {
	case e.Type == "multi_static_select":
		return object{"type": e.Type, "selected_options": chosen}, len(chosen) > 0
	case len(chosen) == 0:
		return object{"type": e.Type, "selected_option": nil}, false
	case len(chosen) > 1:
		panic("slacksim: the field takes one choice")
	}
	return object{"type": e.Type, "selected_option": chosen[0]}, true
}
