package view

import (
	"fmt"
	"maps"
	"slices"
	"strings"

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
	if a.Form != nil {
		v.Heading = fmt.Sprintf("❓ The agent %s asks %s. Give it no passwords or keys here.", Line(a.Title, 40), Name(a.Asker))
	}
	if a.Verdict != nil {
		v.Notes = []string{verdict(*a.Verdict)}
		return v
	}
	v.Ping, v.PingGroups = a.Ping, a.PingGroups
	if a.Form != nil {
		v.Menus, v.Buttons = inputs(a)
	}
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

// inputs returns the menu, or the buttons that open the dialogs, of a question.
func inputs(a *sessions.Approval) (menus []gateway.Menu, buttons []gateway.Button) {
	action := Action{Kind: FillForm, Ref: string(a.ID)}
	if m := a.Form.Menu; m != nil {
		return []gateway.Menu{menuOf(m.Name, action, m.Choices)}, nil
	}
	for action.Option = range a.Form.Parts {
		label, style := "Answer", gateway.Primary
		if a.Form.Parts > 1 {
			label = fmt.Sprintf("Answer part %d of %d", action.Option+1, a.Form.Parts)
		}
		if slices.Contains(a.Form.Filled, action.Option) {
			label, style = "✓ "+label, gateway.Neutral
		}
		buttons = append(buttons, button(label, style, action))
	}
	return nil, buttons
}

var reaches = map[sessions.Reach]string{
	sessions.ReachThread: "holds for later turns of this thread too.",
	sessions.ReachBeyond: "may hold beyond this thread, so only an admin can choose it.",
}

func verdict(v sessions.Verdict) string {
	switch {
	case v.Answers != nil:
		var answers []string
		for _, field := range slices.Sorted(maps.Keys(v.Answers)) {
			answers = append(answers, field+": "+strings.Join(v.Answers[field], ", "))
		}
		return fmt.Sprintf("✅ %s answered. %s", Name(*v.By), Line(strings.Join(answers, " · "), 200))
	case v.State == sessions.Retracted:
		return "The agent took this back before anyone decided."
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
