package view

import (
	"fmt"

	"chatbot/gateway"
	"chatbot/sessions"
)

func card(a *sessions.Approval) View {
	v := View{
		Heading: fmt.Sprintf("🔐 Permission, in a turn for %s: %s", Name(a.Asker), Line(a.Title, lineWidth)),
		Text:    a.Preview,
		Brief:   true,
		File:    gateway.File{Name: "request-" + string(a.ID) + ".md"},
	}
	if a.Verdict != nil {
		v.Notes = []string{verdict(*a.Verdict)}
		return v
	}
	v.Ping = a.Ping
	for i, option := range a.Options {
		// The one-off grant stands out, wherever the agent put it.
		style := gateway.Neutral
		if !option.Allows {
			style = gateway.Danger
		} else if option.Reach == sessions.ReachOnce {
			style = gateway.Primary
		}
		v.Buttons = append(v.Buttons, button(Line(option.Name, 75), style, Action{Kind: Decide, Ref: string(a.ID), Option: i}))
		if reach := reaches[option.Reach]; reach != "" {
			v.Notes = append(v.Notes, fmt.Sprintf("“%s” %s", Line(option.Name, lineWidth/2), reach))
		}
	}
	v.Notes = append(v.Notes, "Refused if nobody decides within "+Duration(a.Wait)+".")
	return v
}

var reaches = map[sessions.Reach]string{
	sessions.ReachThread: "holds for later turns of this thread too.",
	sessions.ReachBeyond: "may hold beyond this thread, so only an admin can choose it.",
}

func verdict(v sessions.Verdict) string {
	switch {
	case v.State == sessions.Decided:
		mark := "🚫"
		if v.Option.Allows {
			mark = "✅"
		}
		return fmt.Sprintf("%s %s chose “%s”.", mark, Name(*v.By), Line(v.Option.Name, 75))
	case v.State == sessions.Expired:
		return "⌛ Expired: nobody decided in time, so it was refused."
	case v.By != nil:
		return fmt.Sprintf("🛑 Cancelled: %s stopped the turn. Nothing was allowed.", Name(*v.By))
	default:
		return "⌛ Expired: its turn ended before anyone decided. Nothing was allowed."
	}
}
