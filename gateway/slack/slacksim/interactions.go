package slacksim

import (
	"cmp"
	"encoding/json"
	"slices"
	"time"

	"chatbot/gateway/simtest"
	"chatbot/internal/ids"
)

// Click presses a button as it was seen, even if it has gone since.
func (s *Sim) Click(from ids.User, button simtest.Button) {
	defer s.change()()
	pressed := unwire(button.Wire)
	s.act(s.user(from), s.message(button.Post), pressed, object{"value": pressed.Value})
}

// Pick chooses from a menu as it was seen. The menu then shows the choice, for
// as long as its block keeps its id.
func (s *Sim) Pick(from ids.User, menu simtest.Menu, label string) {
	defer s.change()()
	m, used := s.message(menu.Post), unwire(menu.Wire)
	choice := s.choose(used.element, label)
	if m.picks == nil {
		m.picks = map[[2]string]string{}
	}
	m.picks[used.key()] = choice.Text.Text
	s.act(s.user(from), m, used, object{"selected_option": choice, "placeholder": used.Placeholder})
}

// control is an element, and the block that it was seen in.
type control struct {
	element
	Block string
}

func (c control) key() [2]string { return [2]string{c.Block, c.ActionID} }

func unwire(wire string) (c control) {
	if err := json.Unmarshal([]byte(wire), &c); err != nil {
		panic("slacksim: not a button or menu from Posts: " + err.Error())
	}
	return c
}

func (s *Sim) choose(from element, label string) option {
	i := slices.IndexFunc(from.Options, func(o option) bool { return s.onScreen(o.Text.Text) == label })
	if i < 0 {
		panic("slacksim: there is no choice " + label)
	}
	return from.Options[i]
}

func (s *Sim) act(u *user, m *message, used control, action object) {
	action["type"], action["action_id"], action["block_id"], action["action_ts"] = used.Type, used.ActionID, cmp.Or(used.Block, "b1"), s.newTS()
	container := object{"type": "message", "message_ts": m.ts, "channel_id": m.in.id, "is_ephemeral": false}
	if m.threadTS != "" || m.hasReplies {
		container["thread_ts"] = cmp.Or(m.threadTS, m.ts)
	}
	s.interact(u, object{
		"type": "block_actions", "container": container, "message": s.wire(m), "channel": object{"id": m.in.id},
		"response_url": s.newResponseURL(u.id, m), "actions": []object{action},
	}, nil)
}

func (s *Sim) interact(u *user, payload object, lost func()) {
	if !s.app.interactive {
		return
	}
	payload["api_app_id"], payload["team"], payload["trigger_id"] = appID, object{"id": teamID}, s.newTrigger(u)
	payload["user"] = object{"id": u.id, "username": u.name, "team_id": u.team}
	s.deliver(&delivery{kind: "interactive", user: u.id, payload: marshal(payload), lost: lost})
}

// trigger lets the app open one form for a person.
type trigger struct {
	user    *user
	expires time.Time
	used    bool
}

func (s *Sim) newTrigger(u *user) string {
	id := s.newTS()
	s.triggers[id] = &trigger{user: u, expires: time.Now().Add(ackWindow)}
	return id
}
