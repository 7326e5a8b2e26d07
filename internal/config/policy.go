package config

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"chatbot/gateway"
	"chatbot/internal/access"
	"chatbot/internal/ids"
)

// IDParsers holds, for each platform, the function that cleans what an operator
// typed after its name and a colon.
type IDParsers map[ids.Platform]func(string) (string, gateway.IDKind, error)

// Policy checks every id, and returns the access rules.
func (c *Config) Policy(parsers IDParsers) (*access.Policy, error) {
	var errs []error
	each := func(key string, typed []string, want gateway.IDKind, wrong string, use func(string, gateway.IDKind)) {
		for _, text := range typed {
			id, kind, err := parsers.Parse(text)
			if err == nil && kind&want == 0 {
				err = fmt.Errorf("%s %s", id, wrong)
			}
			if err != nil {
				errs = append(errs, c.Blame(key+"="+text, err))
				continue
			}
			use(id, kind)
		}
	}
	people := func(key string, typed []string) (list access.List) {
		each(key, typed, gateway.UserID|gateway.GroupID, "is a channel: list it in access.channels", func(id string, kind gateway.IDKind) {
			if kind&gateway.UserID != 0 {
				list.Users = append(list.Users, ids.User(id))
			} else {
				list.Groups = append(list.Groups, ids.Group(id))
			}
		})
		return list
	}
	channels := func(key string, typed []string) (list []ids.Channel) {
		each(key, typed, gateway.ChannelID, "is not a channel: list people in access.users", func(id string, _ gateway.IDKind) {
			list = append(list, ids.Channel(id))
		})
		return list
	}
	policy := &access.Policy{
		Users:     people("access.users", c.Access.Users),
		Channels:  channels("access.channels", c.Access.Channels),
		Approvers: people("access.approvers", c.Access.Approvers),
		Admins:    people("access.admins", c.Access.Admins),
		Repos:     map[string][]ids.Channel{},
	}
	for _, name := range sortedKeys(c.Repos) {
		policy.Repos[name] = channels("repos."+name+".channels", c.Repos[name].Channels)
	}
	return policy, errors.Join(errs...)
}

// Parse cleans an id. It may lack its platform if only one could have issued it.
func (p IDParsers) Parse(text string) (string, gateway.IDKind, error) {
	text = strings.Trim(text, " \t\r\n“”‘’")
	name, rest, _ := strings.Cut(text, ":")
	platform := ids.Platform(strings.ToLower(strings.TrimSpace(name)))
	if parse := p[platform]; parse != nil {
		id, kind, err := parse(strings.TrimSpace(rest))
		return string(platform) + ":" + id, kind, err
	}
	var candidates, prefixes []string
	for _, platform := range slices.Sorted(maps.Keys(p)) {
		prefixes = append(prefixes, string(platform)+":")
		if _, _, err := p[platform](text); err == nil {
			candidates = append(candidates, string(platform)+":"+text)
		}
	}
	if len(candidates) == 1 {
		return p.Parse(candidates[0])
	}
	if len(text) > 24 { // it may be a token
		text = text[:4] + "…"
	}
	return "", 0, fmt.Errorf("%q is not an id: write %s and then the id, as in slack:U123", text, strings.Join(prefixes, " or "))
}
