package discordsim

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"

	"chatbot/gateway/simtest"
	"chatbot/internal/ids"
)

const (
	callbackTime = 3 * time.Second
	tokenLife    = 15 * time.Minute

	commandInteraction = 2
	clickInteraction   = 3
	submitInteraction  = 5

	messageResponse = 4
	deferredMessage = 5
	deferredUpdate  = 6
	modalResponse   = 9

	subcommandOption = 1
	stringOption     = 3
)

// option is a command, or one of its options.
type option struct {
	Type              int
	Name, Description string
	Required          bool
	Options           []option
}

var optionName = regexp.MustCompile(`^[-_\p{Ll}\p{Lo}\p{N}]{1,32}$`)

func checkOptions(options []option) error {
	if len(options) > 25 {
		return fmt.Errorf("%d options", len(options))
	}
	for i, o := range options {
		if !optionName.MatchString(o.Name) || !fits(o.Description, 100) || named(options[:i], o.Name) != nil {
			return fmt.Errorf("%q is repeated, or has a bad name or description", o.Name)
		}
		if err := checkOptions(o.Options); err != nil {
			return err
		}
	}
	return nil
}

func named(options []option, name string) *option {
	if i := slices.IndexFunc(options, func(o option) bool { return o.Name == name }); i >= 0 {
		return &options[i]
	}
	return nil
}

func (s *Sim) register(r *request) answer {
	if num(r.PathValue("application_id")) != s.app {
		return failure(http.StatusNotFound, 10002, "Unknown Application")
	}
	var commands []option
	err := json.Unmarshal(r.payload, &commands)
	if err == nil {
		err = checkOptions(commands)
	}
	if err != nil {
		return s.invalid(r, "%v", err)
	}
	s.commands = commands
	return ok(json.RawMessage(r.payload))
}

type interaction struct {
	id   uint64
	kind int
	from *user
	on   *message // that was clicked
	made time.Time
	// heard is set if a connected session got it at once, and tried once a callback came.
	heard, tried    bool
	acked, thinking bool
	// original is the response to a command, if it has one.
	original *message
	private  bool
}

// Slash implements [simtest.Chat]. It waits for /anvil to be registered, and picks
// the subcommand that the first word names if the rest fits it, or else "ask".
func (s *Sim) Slash(from ids.User, in ids.Channel, text string) { s.slash(from, last(in), text) }

// SlashIn is Slash in a thread or a DM.
func (s *Sim) SlashIn(from ids.User, in ids.Thread, text string) { s.slash(from, last(in), text) }

func (s *Sim) slash(from ids.User, in uint64, text string) {
	var anvil *option
	simtest.Await(s.t, s, "/anvil to be registered", func() bool {
		s.mu.Lock()
		defer s.mu.Unlock()
		anvil = named(s.commands, "anvil")
		return anvil != nil
	})
	defer s.change()()
	word, rest, _ := strings.Cut(strings.TrimSpace(text), " ")
	sub := named(anvil.Options, strings.ToLower(word))
	if sub == nil || rest != "" && len(sub.Options) == 0 {
		sub, rest = must(s, named(anvil.Options, "ask"), "subcommand ask"), text
	}
	arguments, users, members := []object{}, object{}, object{}
	if rest = strings.TrimSpace(rest); rest != "" {
		arguments = append(arguments, object{"type": stringOption, "name": sub.Options[0].Name, "value": rest})
	} else if len(sub.Options) > 0 && sub.Options[0].Required {
		s.t.Fatalf("discordsim: Discord's client does not send /anvil %s without its %s", sub.Name, sub.Options[0].Name)
	}
	for _, id := range tokens(userToken, rest) {
		if u := s.users[num(id)]; u != nil {
			users[id], members[id] = u.json(), u.member(false)
		}
	}
	s.interact(s.user(from), s.channel(in), commandInteraction, object{"data": object{
		"id": str(s.app + 1), "type": 1, "name": "anvil", "resolved": object{"users": users, "members": members},
		"options": []object{{"type": subcommandOption, "name": sub.Name, "options": arguments}},
	}})
}

func (s *Sim) interact(from *user, in *channel, kind int, event object) *interaction {
	i := &interaction{id: s.newID(), kind: kind, from: from, made: time.Now()}
	i.heard = slices.ContainsFunc(s.audience(0), (*session).listening)
	token := "interaction-token-" + rand.Text()
	s.interactions[token] = i
	event["id"], event["type"], event["token"], event["application_id"] = str(i.id), kind, token, str(s.app)
	event["channel_id"], event["channel"] = str(in.id), s.channelJSON(in)
	if in.kind == dmChannel {
		event["user"] = from.json()
	} else {
		event["guild_id"], event["member"] = str(s.guild), from.member(true)
	}
	s.raise("INTERACTION_CREATE", 0, event)
	return i
}

// responses are the first responses that each kind of interaction takes here.
var responses = map[int][]int{
	commandInteraction: {deferredMessage},
	clickInteraction:   {messageResponse, deferredUpdate, modalResponse},
	submitInteraction:  {messageResponse, deferredUpdate},
}

func (s *Sim) callback(r *request) answer {
	unknown := failure(http.StatusNotFound, 10062, "Unknown interaction")
	i := s.interactions[r.PathValue("interaction_token")]
	var body struct {
		Type int
		Data json.RawMessage
	}
	switch err := json.Unmarshal(r.payload, &body); {
	case i == nil || i.id != num(r.PathValue("interaction_id")), i.acked && s.opts.LoserGetsUnknown:
		return unknown
	case i.acked:
		return failure(http.StatusBadRequest, 40060, "Interaction has already been acknowledged.")
	case r.arrived.Sub(i.made) > callbackTime:
		return unknown
	case err != nil, !slices.Contains(responses[i.kind], body.Type):
		return s.invalid(r, "the response %s is wrong for this interaction, or not simulated", r.payload)
	}
	switch body.Type {
	case deferredMessage:
		var data struct{ Flags int }
		_ = json.Unmarshal(body.Data, &data) // with no data it is public, which its answer is blamed for
		i.thinking, i.private, i.original = true, data.Flags&ephemeral != 0, &message{}
	case messageResponse:
		if a := s.tellAnew(r, body.Data, i); a.status != http.StatusOK {
			return a
		}
	case modalResponse:
		form := &modal{from: i.on}
		if err := errors.Join(json.Unmarshal(body.Data, form), form.check()); err != nil {
			return s.invalid(r, "%v", err)
		}
		i.from.form = form
	}
	i.acked = true
	return noContent
}

// noteCallback counts a timely callback, even one that a fault then fails.
func (s *Sim) noteCallback(r *request) {
	if i := s.interactions[r.PathValue("interaction_token")]; i != nil && r.arrived.Sub(i.made) <= callbackTime {
		i.tried = true
	}
}

// hooked returns the interaction that a webhook's path names, or nil.
func (s *Sim) hooked(r *request) *interaction {
	i := s.interactions[r.PathValue("webhook_token")]
	if i == nil || !i.acked || num(r.PathValue("webhook_id")) != s.app || time.Since(i.made) > tokenLife {
		return nil
	}
	return i
}

var unknownWebhook = failure(http.StatusNotFound, 10015, "Unknown Webhook")

func (s *Sim) followUp(r *request) answer {
	i := s.hooked(r)
	if i == nil {
		return unknownWebhook
	}
	if i.thinking { // the first follow-up takes the place of a deferred response
		return s.editOriginal(r)
	}
	return s.tellAnew(r, r.payload, i)
}

func (s *Sim) tellAnew(r *request, payload []byte, i *interaction) answer {
	m := &message{}
	return s.tell(r, payload, i, m, func() bool { return m.flags&ephemeral != 0 })
}

func (s *Sim) editOriginal(r *request) answer {
	i := s.hooked(r)
	if i == nil || i.original == nil {
		return unknownWebhook
	}
	return s.tell(r, r.payload, i, i.original, func() bool { return i.private })
}

func (s *Sim) tell(r *request, payload []byte, i *interaction, m *message, private func() bool) answer {
	before := m.content
	w, refusal := s.show(r, payload, m)
	if refusal != nil {
		return *refusal
	}
	s.notify(w, m)
	i.thinking = false
	if !private() {
		s.violate("%s: the answer to an interaction is there for all to see", r.kind)
	} else if m.content != before {
		s.private[i.from.id] = append(s.private[i.from.id], m.content)
	}
	return ok(object{"id": str(s.newID()), "content": m.content})
}

func (s *Sim) deleteOriginal(r *request) answer {
	i := s.hooked(r)
	if i == nil || i.original == nil {
		return unknownWebhook
	}
	i.thinking, i.original = false, nil
	return noContent
}
