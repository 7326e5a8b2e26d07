// Package access decides who may do what, and where. Nobody may do anything until
// the operator lists them.
package access

import (
	"slices"

	"chatbot/gateway"
	"chatbot/internal/checkup"
	"chatbot/internal/ids"
)

// List is people named by the operator, one by one or by group.
type List struct {
	Users  []ids.User
	Groups []ids.Group
}

// Policy is the operator's rules.
type Policy struct {
	// Users may ask anywhere.
	Users List
	// Channels are where every full member may ask.
	Channels []ids.Channel
	// Approvers may settle any approval. Without them, Users settle their own.
	Approvers List
	// Admins may ask anywhere, and settle anything.
	Admins List
	// Repos holds every repository, with the channels that it is tied to, if any.
	Repos map[string][]ids.Channel
}

// Refusal is why someone may not ask, as the audit log words it.
type Refusal string

// The refusals.
const (
	NotListed     Refusal = "not listed"
	SharedChannel Refusal = "shared channel not listed"
	LookupFailed  Refusal = "look-up failed"
)

// Rights is what one person may do in one place.
type Rights struct {
	// Refusal is empty if they may ask, and with that stop and use commands.
	Refusal Refusal
	// Admin may also grant what reaches beyond a thread, and forget any thread.
	Admin bool
	// Approvable is set if anyone could approve what this person's turns ask for.
	// If not, those turns are read-only.
	Approvable bool
	// Ping lists whom the cards of this person's turns call on.
	Ping List

	user                   ids.User
	settlesAny, settlesOwn bool
}

// MaySettle reports whether they may decide an approval in this asker's turn.
func (r Rights) MaySettle(asker ids.User) bool {
	return r.settlesAny || r.settlesOwn && asker == r.user
}

// Rights applies the policy to a person in a place.
func (p *Policy) Rights(origin gateway.Origin, standing gateway.Standing) Rights {
	who := origin.From
	open := slices.Contains(p.Channels, origin.Channel)
	if standing.SharedChannel && !open && !origin.Direct {
		return Rights{Refusal: SharedChannel}
	}
	// Guests, outsiders and bots gain nothing from a group or a channel.
	member := !standing.Guest && !standing.External && !who.Bot
	in := func(list List) bool {
		return slices.Contains(list.Users, who.ID) ||
			member && slices.ContainsFunc(list.Groups, func(g ids.Group) bool { return slices.Contains(standing.Groups, g) })
	}
	r := Rights{user: who.ID, Admin: in(p.Admins)}
	if !r.Admin && !in(p.Users) && (!member || !open) {
		r.Refusal = NotListed
	}
	r.settlesAny = !who.Bot && (r.Admin || in(p.Approvers))
	r.settlesOwn = !who.Bot && p.Approvers.Empty() && in(p.Users)

	// An approver is no help on another platform, nor in someone else's DM.
	if approvers := p.Approvers.on(ids.PlatformOf(who.ID)); !approvers.Empty() && !origin.Direct {
		r.Approvable, r.Ping = true, approvers
	} else if r.MaySettle(who.ID) {
		r.Approvable, r.Ping = true, List{Users: []ids.User{who.ID}}
	}
	return r
}

// Publishers lists whom a proposal for GitHub calls on, given its asker's rights in that
// place. If it is empty, nobody could accept one. Unlike an approval it can wait for an admin.
func (p *Policy) Publishers(asker Rights, direct bool) List {
	if asker.Approvable || direct {
		return asker.Ping
	}
	return p.Admins.on(ids.PlatformOf(asker.user))
}

// Names reports whether the operator listed this very id, in any role.
func (p *Policy) Names(user ids.User) bool {
	return slices.Contains(slices.Concat(p.Users.Users, p.Approvers.Users, p.Admins.Users), user)
}

// Groups lists the groups of one platform that the policy needs to know about.
func (p *Policy) Groups(platform ids.Platform) []ids.Group {
	all := List{Groups: slices.Concat(p.Users.Groups, p.Approvers.Groups, p.Admins.Groups)}
	return slices.Compact(slices.Sorted(slices.Values(all.on(platform).Groups)))
}

// Admits reports whether anyone on a platform may ask.
func (p *Policy) Admits(platform ids.Platform) bool {
	return !p.Users.on(platform).Empty() || !p.Admins.on(platform).Empty() || len(only(p.Channels, platform)) > 0
}

// Empty reports whether it names nobody.
func (l List) Empty() bool { return len(l.Users) == 0 && len(l.Groups) == 0 }

func (l List) on(platform ids.Platform) List {
	return List{Users: only(l.Users, platform), Groups: only(l.Groups, platform)}
}

func only[ID ids.User | ids.Group | ids.Channel](all []ID, platform ids.Platform) []ID {
	return slices.DeleteFunc(slices.Clone(all), func(id ID) bool { return ids.PlatformOf(id) != platform })
}

// Listed is every id of one platform that the policy names.
func (p *Policy) Listed(platform ids.Platform) checkup.Listed {
	users, channels := slices.Concat(p.Users.Users, p.Approvers.Users, p.Admins.Users), p.Channels
	for _, tied := range p.Repos {
		channels = slices.Concat(channels, tied)
	}
	return checkup.Listed{
		Users:    slices.Compact(slices.Sorted(slices.Values(only(users, platform)))),
		Groups:   p.Groups(platform),
		Channels: slices.Compact(slices.Sorted(slices.Values(only(channels, platform)))),
	}
}
