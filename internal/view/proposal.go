package view

import (
	"fmt"

	"chatbot/gateway"
	"chatbot/sessions"
)

// The options of a [Propose] action.
const (
	acceptOption = iota
	discardOption
)

// Chosen is the state that a [Propose] action asks for.
func (a Action) Chosen() sessions.ProposalState {
	if a.Option == acceptOption {
		return sessions.Accepted
	}
	return sessions.Discarded
}

// proposalWords has each kind's button, and what the thread is told once it is written.
var proposalWords = map[sessions.ProposalKind]struct{ label, done string }{
	sessions.NewComment: {"Post comment", "posted the comment"},
	sessions.NewIssue:   {"Create issue", "created the issue"},
	sessions.NewPull:    {"Open pull request", "opened a draft pull request"},
	sessions.NewCommit:  {"Update pull request", "updated the pull request"},
}

// Published says who had a proposal written.
func Published(p *sessions.Proposal) string {
	return fmt.Sprintf("✅ %s %s.", Name(*p.By), proposalWords[p.Kind].done)
}

func proposal(p *sessions.Proposal) View {
	target := Line(p.Target, 80)
	if p.Number != 0 {
		target += fmt.Sprint("#", p.Number)
	}
	v := View{
		Heading: fmt.Sprintf("📤 For %s, from %s: exactly this would be sent.", target, Name(p.Asker)),
		Text:    p.Preview, Brief: true, File: gateway.File{Name: "proposal-" + string(p.ID) + ".md"},
	}
	if p.State != sessions.Proposed {
		v.Notes = []string{fate(p)}
		return v
	}
	v.Ping, v.PingGroups = p.Ping, p.PingGroups
	v.Buttons = []gateway.Button{
		button(proposalWords[p.Kind].label, gateway.Primary, Action{Kind: Propose, Ref: string(p.ID), Option: acceptOption}),
		button("Discard", gateway.Neutral, Action{Kind: Propose, Ref: string(p.ID), Option: discardOption}),
	}
	if p.Failures > 0 {
		v.Notes = append(v.Notes, fmt.Sprintf("⚠️ Attempt %d failed. Pressing again cannot write it twice.", p.Failures))
	} else if p.Kind == sessions.NewIssue {
		v.Notes = append(v.Notes, "Replies revise this draft, read-only, while it is open.")
	}
	v.Notes = append(v.Notes, "For someone who may approve, until "+p.Expires.UTC().Format("2 Jan 15:04 MST")+".")
	return v
}

func fate(p *sessions.Proposal) string {
	unsent := " Nothing was sent."
	if p.Failures > 0 {
		unsent = ""
	}
	switch p.State {
	case sessions.Accepted:
		return fmt.Sprintf("⏳ %s chose “%s”. It is sent once nothing else is running here.", Name(*p.By), proposalWords[p.Kind].label)
	case sessions.Published:
		return Published(p)
	case sessions.Discarded:
		return fmt.Sprintf("🚫 %s discarded this.%s", Name(*p.By), unsent)
	case sessions.Replaced:
		return "Withdrawn for a newer draft." + unsent
	case sessions.TooLate:
		return "⌛ Expired: nobody decided in time." + unsent
	default:
		return "⌛ Withdrawn: it is out of date." + unsent
	}
}
