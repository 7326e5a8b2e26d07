package discordsim

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"chatbot/gateway/simtest"
)

const nonceLife = 2 * time.Minute

// write is the body of anything that shows a message. Nil means left out.
type write struct {
	Content    *string
	Components *[]component
	Flags      *int
	Allowed    *struct {
		Parse, Users, Roles []string
		RepliedUser         bool `json:"replied_user"`
	} `json:"allowed_mentions"`
	Nonce        string
	EnforceNonce bool `json:"enforce_nonce"`
	Reference    *struct {
		Message   string `json:"message_id"`
		MustExist *bool  `json:"fail_if_not_exists"`
	} `json:"message_reference"`
}

var (
	codeSpan = regexp.MustCompile("(?s)\\\\.|```.*?```|``.+?``|`[^`]+`|<https?://[^\\s>]+>")
	bareLink = regexp.MustCompile(`https?://\S+`)
)

// show applies a write to m, which it leaves alone if the write is refused.
func (s *Sim) show(r *request, payload []byte, m *message) (w write, refusal *answer) {
	next := *m
	err := json.Unmarshal(payload, &w)
	if w.Content != nil {
		next.content = *w.Content
	}
	if w.Components != nil {
		next.components = *w.Components
	}
	if w.Flags != nil {
		next.flags = *w.Flags
	}
	if err == nil {
		err = errors.Join(checkWrite(w, &next), checkRows(next.components))
	}
	if err != nil {
		return w, new(s.invalid(r, "%v", err))
	}
	if strings.TrimSpace(next.content) == "" && len(next.components) == 0 && len(next.files) == 0 {
		s.violate("%s: the message is empty", r.kind)
		return w, new(failure(http.StatusBadRequest, 50006, "Cannot send an empty message"))
	}
	if !s.opts.KeepWhitespace {
		next.content = strings.TrimSpace(next.content)
	}
	if w.Allowed == nil {
		s.violate("%s: no allowed_mentions", r.kind)
	}
	if next.flags&suppressEmbeds == 0 {
		s.violate("%s: embeds are not suppressed", r.kind)
	}
	if link := bareLink.FindString(codeSpan.ReplaceAllString(next.content, " ")); link != "" && !s.opts.FlagStopsFetch {
		s.violate("%s: %s is left to unfurl", r.kind, link)
	}
	*m = next
	s.sightings = append(s.sightings, simtest.Sighting{Text: m.content, At: time.Now()})
	return w, nil
}

func checkWrite(w write, m *message) error {
	switch n := utf8.RuneCountInString(m.content); {
	case n > 2000:
		return fmt.Errorf("the content has %d characters", n)
	case len(w.Nonce) > 25:
		return fmt.Errorf("the nonce %q is too long", w.Nonce)
	case w.Allowed != nil && (len(w.Allowed.Users) > 100 || len(w.Allowed.Users) > 0 && slices.Contains(w.Allowed.Parse, "users")):
		return errors.New("allowed_mentions lists too many users, or lists some and parses all")
	}
	return nil
}

// fits reports whether text has from 1 to limit characters.
func fits(text string, limit int) bool {
	return strings.TrimSpace(text) != "" && utf8.RuneCountInString(text) <= limit
}

// notify records whom a write pings. Code is no protection.
func (s *Sim) notify(w write, m *message) {
	allows := func(kind, id string) bool {
		return w.Allowed == nil || slices.Contains(w.Allowed.Parse, kind) ||
			kind == "users" && slices.Contains(w.Allowed.Users, id) || kind == "roles" && slices.Contains(w.Allowed.Roles, id)
	}
	for _, id := range tokens(userToken, m.content) {
		if allows("users", id) {
			s.pings = append(s.pings, "discord:"+id)
		}
	}
	for _, id := range tokens(roleToken, m.content) {
		if allows("roles", id) {
			s.pings = append(s.pings, "discord:role:"+id)
		}
	}
	for _, all := range []string{"everyone", "here"} {
		if strings.Contains(m.content, "@"+all) && allows("everyone", "") {
			s.pings = append(s.pings, all)
		}
	}
	if m.replyTo != nil && (w.Allowed == nil || w.Allowed.RepliedUser) {
		s.pings = append(s.pings, string(userID(m.replyTo.author.id)))
	}
}

var (
	noPermission   = failure(http.StatusForbidden, 50013, "Missing Permissions")
	threadLocked   = failure(http.StatusForbidden, 160005, "Thread is locked")
	threadArchived = failure(http.StatusBadRequest, 50083, "Thread is archived")
	addressed      = regexp.MustCompile(`(?s)^<@(\d+)> (.*)`)
)

func (s *Sim) createMessage(r *request) answer {
	switch c := r.channel; {
	case c.kind == forumChannel:
		return failure(http.StatusBadRequest, 40058, "Cannot send a message in a forum channel")
	case c.denies(Send):
		return noPermission
	case c.locked:
		return threadLocked
	case len(r.file.Content) > maxUpload:
		return failure(http.StatusRequestEntityTooLarge, 40005, "Request entity too large")
	}
	m := &message{in: r.channel, author: s.bot}
	if r.file.Name != "" {
		s.attach(m, r.file)
	}
	w, refusal := s.show(r, r.payload, m)
	if refusal != nil {
		return *refusal
	}
	if w.Nonce == "" || !w.EnforceNonce {
		s.violate("%s: no enforced nonce", r.kind)
	} else if first := s.nonces[w.Nonce]; first != nil && time.Since(first.made) < nonceLife {
		return ok(s.messageJSON(first, true))
	}
	if ref := w.Reference; ref != nil {
		m.kind, m.replyTo = replyMessage, r.channel.find(num(ref.Message))
		if m.replyTo == nil && (ref.MustExist == nil || *ref.MustExist) {
			return failure(http.StatusBadRequest, 50035, "Invalid Form Body")
		}
		if match := addressed.FindStringSubmatch(m.content); match != nil {
			s.private[num(match[1])] = append(s.private[num(match[1])], match[2])
		} else if m.replyTo != nil {
			s.private[m.replyTo.author.id] = append(s.private[m.replyTo.author.id], m.content)
		}
	}
	m.nonce, s.nonces[w.Nonce] = w.Nonce, m
	s.notify(w, m)
	return ok(s.messageJSON(s.add(m), true))
}

// frozen returns the refusal to change a message, if there is one.
func (s *Sim) frozen(m *message) *answer {
	switch {
	case m.author != s.bot:
		return new(failure(http.StatusForbidden, 50005, "Cannot edit a message authored by another user"))
	case m.in.locked:
		return &threadLocked
	case m.in.archived:
		return &threadArchived
	}
	return nil
}

func (s *Sim) editMessage(r *request) answer {
	if refusal := s.frozen(r.message); refusal != nil {
		return *refusal
	}
	w, refusal := s.show(r, r.payload, r.message)
	if refusal != nil {
		return *refusal
	}
	r.message.edits++
	if !s.opts.QuietEdits {
		s.notify(w, r.message)
	}
	s.raiseMessage("MESSAGE_UPDATE", r.message)
	return ok(s.messageJSON(r.message, true))
}

func (s *Sim) deleteMessage(r *request) answer {
	if refusal := s.frozen(r.message); refusal != nil {
		return *refusal
	}
	r.message.remove()
	return noContent
}

func (s *Sim) getMessage(r *request) answer {
	return ok(s.messageJSON(r.message, !s.opts.NoMessageContent))
}

// listMessages answers newest first.
func (s *Sim) listMessages(r *request) answer {
	limit, before := 50, ^uint64(0)
	for key, values := range r.URL.Query() {
		n, err := strconv.ParseUint(values[0], 10, 64)
		switch {
		case err == nil && key == "limit" && 1 <= n && n <= 100:
			limit = int(n)
		case err == nil && key == "before":
			before = n
		default:
			return s.invalid(r, "the parameter %s=%s is wrong, or not simulated", key, values[0])
		}
	}
	page := []object{}
	for _, m := range slices.Backward(r.channel.messages) {
		if m.id < before && len(page) < limit {
			page = append(page, s.messageJSON(m, !s.opts.NoMessageContent))
		}
	}
	return ok(page)
}
