package conversation

import (
	"cmp"
	"strings"

	"chatbot/acp"
	"chatbot/gateway"
	"chatbot/internal/agents"
	"chatbot/internal/form"
	"chatbot/internal/ids"
	"chatbot/internal/markdown"
	"chatbot/sessions"
)

const (
	// maxPreview is the largest command or change that is put to people.
	maxPreview = 2 << 20
	tooBig     = "it could not be shown in full"
)

// card words a request for people, or says why it is not put to them.
func (t *turn) card(q acp.Question) (card sessions.Approval, why string) {
	switch q := q.(type) {
	case *acp.PermissionRequest:
		card, why = t.permissionCard(q)
	case *acp.Elicitation:
		card, why = t.questionCard(q)
	}
	if len(card.Preview) > maxPreview || len(card.Options) == 0 || len(card.Options) > gateway.MaxButtons {
		why = cmp.Or(why, tooBig)
	}
	return card, why
}

func (t *turn) permissionCard(r *acp.PermissionRequest) (card sessions.Approval, why string) {
	t.draft.add(r.Tool)
	p := t.process()
	card = sessions.Approval{Title: t.draft.title(r.Tool), Ping: t.rights.Ping.Users, PingGroups: t.rights.Ping.Groups}
	if p.Mode == agents.ReadOnly {
		return card, "this turn is read-only (!status says why)"
	}
	card.Preview = preview(r.Tool, p.Agent.Profile, t.draft.scrubber, t.Scrubber)
	for _, o := range r.Options {
		// A kind that we do not know is taken for the most that it could be.
		option := sessions.Option{
			ID: o.ID, Name: cmp.Or(strings.TrimSpace(t.Scrubber.Replace(o.Name)), o.ID, string(o.Kind)),
			Allows: o.Kind != acp.RejectOnce && o.Kind != acp.RejectAlways,
		}
		if o.Kind != acp.AllowOnce && o.Kind != acp.RejectOnce {
			option.Reach = cmp.Or(p.Agent.Always, sessions.ReachBeyond)
		}
		card.Options = append(card.Options, option)
	}
	return card, ""
}

func (t *turn) questionCard(e *acp.Elicitation) (card sessions.Approval, why string) {
	card = sessions.Approval{Title: t.repo.Agent.Name, Ping: []ids.User{t.Asker.ID}, Preview: markdown.Escape(t.draft.scrubber.Replace(e.Message))}
	if e.URL != "" { // as code it can hide nothing, and as a link it can be followed
		address := t.Scrubber.Replace(e.URL)
		card.Preview += "\n\n" + markdown.Fence("", reveal(address)) + "\n\n[Open it](<" + strings.NewReplacer("<", "%3C", ">", "%3E", `\`, "%5C", "&", `\&`).Replace(address) + ">), then choose Continue."
	}
	var err error
	if card.Form, err = form.Of(e.Fields, t.Scrubber); err != nil || len(card.Form.Fields) > maxPreview {
		return card, tooBig
	}
	if card.Options = []sessions.Option{sessions.Decline, sessions.Cancel}; len(e.Fields) == 0 {
		card.Options = append([]sessions.Option{sessions.Accept}, card.Options...)
	}
	return card, ""
}

// answer gives the agent a verdict.
func answer(q acp.Question, v sessions.Verdict) error {
	request, isPermission := q.(*acp.PermissionRequest)
	question, _ := q.(*acp.Elicitation)
	switch {
	case v.State == sessions.Lapsed || v.State == sessions.Retracted:
		// The turn's cancel answers it, or the agent has.
	case v.State != sessions.Decided:
		refuse(q)
	case isPermission:
		return request.Select(v.Option.ID)
	case v.Option == sessions.Decline:
		return question.Decline()
	case v.Option == sessions.Accept:
		defer q.Dismiss() // should it not take the answers, it must not wait for ever
		return question.Accept(v.Answers)
	default:
		q.Dismiss()
	}
	return nil
}

// refuse rejects this one request, in the agent's own terms if it has any.
func refuse(q acp.Question) {
	if r, ok := q.(*acp.PermissionRequest); ok {
		for _, option := range r.Options {
			if option.Kind == acp.RejectOnce && r.Select(option.ID) == nil {
				return
			}
		}
	}
	q.Dismiss()
}
