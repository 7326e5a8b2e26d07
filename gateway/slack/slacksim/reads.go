package slacksim

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// maxPage is below what clients may ask for: Slack may always return fewer.
const maxPage = 200

func (s *Sim) authTest(*request) response {
	return success(object{"url": "https://acme.slack.com/", "team": "Acme", "team_id": teamID, "user": "anvil", "user_id": BotUser, "bot_id": botID})
}

func (s *Sim) userInfo(r *request) response {
	u := s.users[r.arg("user")]
	if u == nil {
		return refusal("user_not_found")
	}
	// An outsider who shares a channel with us is no stranger: only the team tells.
	return success(object{"user": object{
		"id": u.id, "team_id": u.team, "name": strings.ToLower(u.id), "is_bot": u.botID != "", "is_restricted": u.guest,
		"profile": object{"display_name": u.name, "real_name": u.name},
	}})
}

func (s *Sim) groupMembers(r *request) response {
	members, ok := s.groups[r.arg("usergroup")]
	if !ok {
		return refusal("no_such_subteam")
	}
	return success(object{"users": members})
}

// readable finds a channel of which the bot may "read" the facts or the "history".
func (s *Sim) readable(r *request, access string) (*channel, response) {
	c := s.channels[r.arg("channel")]
	switch {
	case !c.visible():
		return nil, refusal("channel_not_found")
	case !s.app.may(string(c.kind) + ":" + access):
		return nil, s.missingScope(string(c.kind) + ":" + access)
	case access == "history" && !c.member:
		return nil, refusal("not_in_channel")
	}
	return c, response{}
}

func (s *Sim) conversationInfo(r *request) response {
	c, refused := s.readable(r, "read")
	if c == nil {
		return refused
	}
	return success(object{"channel": object{
		"id": c.id, "name": c.name, "is_im": c.kind == direct, "is_private": c.kind == private, "is_member": c.member,
		"is_archived": c.archived, "is_shared": c.shared, "is_ext_shared": c.shared,
	}})
}

// ownChannels lists the channels that the bot is in. Each type needs its own scope.
func (s *Sim) ownChannels(r *request) response {
	found := []object{}
	for name := range strings.SplitSeq(cmp.Or(r.arg("types"), "public_channel"), ",") {
		wanted, ok := map[string]kind{"public_channel": public, "private_channel": private, "im": direct}[name]
		if !ok {
			return s.reject(r, "invalid_types", name)
		}
		if scope := string(wanted) + ":read"; !s.app.may(scope) {
			return s.missingScope(scope)
		}
		for _, id := range slices.Sorted(maps.Keys(s.channels)) {
			if c := s.channels[id]; c.kind == wanted && c.member && (!c.archived || !r.flag("exclude_archived")) {
				found = append(found, object{"id": c.id, "name": c.name})
			}
		}
	}
	return success(object{"channels": found})
}

// history gives the top level, newest first.
func (s *Sim) history(r *request) response {
	c, refused := s.readable(r, "history")
	if c == nil {
		return refused
	}
	found := c.between(r, "")
	slices.Reverse(found)
	return s.page(r, nil, found)
}

// replies gives a thread, oldest first, with its root on every page.
func (s *Sim) replies(r *request) response {
	c, refused := s.readable(r, "history")
	if c == nil {
		return refused
	}
	root := c.root(r.arg("ts"))
	if root == nil {
		return refusal("thread_not_found")
	}
	return s.page(r, []*message{root}, c.between(r, root.ts))
}

// between lists the messages of one thread, or of the top level, in a request's span of time.
func (c *channel) between(r *request, threadTS string) (found []*message) {
	oldest, latest := micros(r.arg("oldest")), micros(r.arg("latest"))
	for _, m := range c.messages {
		at := micros(m.ts)
		inside := at > oldest && (latest == 0 || at < latest) || r.flag("inclusive") && (at == oldest || at == latest)
		if inside && !m.deleted && m.threadTS == threadTS {
			found = append(found, m)
		}
	}
	return found
}

func (s *Sim) page(r *request, always, rest []*message) response {
	start, _ := strconv.Atoi(strings.TrimPrefix(r.arg("cursor"), "next-"))
	limit, _ := strconv.Atoi(r.arg("limit"))
	if limit < 0 || limit > 999 || start < 0 {
		return s.reject(r, "invalid_arguments", "limit or cursor out of range")
	}
	if limit == 0 {
		limit = 100
	}
	end := min(start+min(limit, maxPage), len(rest))
	messages := []object{}
	for _, m := range append(always, rest[min(start, end):end]...) {
		w := s.wire(m)
		if m.metadata != nil && r.flag("include_all_metadata") {
			w["metadata"] = m.metadata
		}
		messages = append(messages, w)
	}
	body := object{"messages": messages, "has_more": end < len(rest)}
	if end < len(rest) {
		body["response_metadata"] = object{"next_cursor": "next-" + strconv.Itoa(end)}
	}
	return success(body)
}
